from kandev.checkouts.folders import repository_root
from kandev.demo import shop
from kandev.executors.paths import on_this_machine
from kandev.git.commits import commit_all
from kandev.tasks.sample import play_sample


def test_playing_it_again_after_a_merge_asks_for_something_new(owner):
    codes = []
    for _ in range(3):
        task = play_sample(owner)
        codes.append(shop.code_asked_for(task.description))
        basket = repository_root(task.checkout) / "basket.py"
        basket.write_text(shop.with_code(basket.read_text(), codes[-1]))
        assert commit_all(on_this_machine(basket.parent), task.title)
    assert codes == shop.codes_in(basket.read_text()) == ["WELCOME10", "ENCORE1", "ENCORE2"]
