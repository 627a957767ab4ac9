import pytest

from kandev.review.drafting import COMMIT, draft_commit
from kandev.utilities.models import Utility
from kandev.utilities.services import update_utility


@pytest.mark.django_db(transaction=True)
def test_a_part_that_cannot_run_is_explained_unless_it_is_turned_off(owner, begin, make_profile):
    subject, body = (Utility.objects.get(pk=pk) for pk in COMMIT)
    update_utility(owner, subject, agent_profile_id=make_profile().pk, prompt="@say Add a price")
    task, folder = begin()
    folder.put({"price.txt": "5\n"})

    draft = draft_commit(owner, task, whole_branch=True)

    assert draft.values == {"message": "Add a price"}
    assert f"“{body.name}” cannot run" in draft.problem
    update_utility(owner, body, enabled=False)
    assert draft_commit(owner, task, whole_branch=True).problem == ""
