"""What every page must pass, in each of its states."""

from axe_playwright_python.base import AXE_SCRIPT, AxeResults

AXE_TAGS = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]
TOUCH_TARGET_PX = 44

DESCRIBE = "const describe = (element) => element.outerHTML.replace(/\\s+/g, ' ').slice(0, 160);"
# A colour that is still fading has the wrong contrast. What never ends, such as a spinner, is not waited for.
SETTLE = """() => Promise.allSettled(document.getAnimations()
    .filter((animation) => animation.effect.getComputedTiming().endTime !== Infinity)
    .map((animation) => animation.finished))"""
# Only the violations leave the page: the rest of axe's answer is large, and slow to hand over.
RUN_AXE = """async (options) => {
    const run = (selectors) => axe.run({...options, selectors, preload: false, reporter: 'no-passes'});
    // Working out selectors is slow too, and only a report needs them.
    return {violations: (await run(false)).violations.length ? (await run(true)).violations : []};
}"""
OVERFLOWING = """
    const clipped = (element) => element !== document.body
        && (getComputedStyle(element).overflowX !== 'visible' || clipped(element.parentElement));
    const reach = (element) => {
        const box = element.getBoundingClientRect();
        const spills = getComputedStyle(element).overflowX === 'visible';
        return scrollX + Math.max(box.right, spills ? box.left + element.scrollWidth : 0);
    };
    const wide = [...document.body.querySelectorAll('*')]
        .filter((element) => reach(element) > width + 1 && !clipped(element.parentElement));
    return wide.filter((outer) => !wide.some((inner) => inner !== outer && outer.contains(inner))).map(describe);
"""
SMALL_TARGETS = """
    const shown = (element) => element.checkVisibility({visibilityProperty: true})
        && getComputedStyle(element).clipPath === 'none' && element.getBoundingClientRect().bottom + scrollY > 0;
    const inText = (element) => getComputedStyle(element).display === 'inline'
        && element.parentElement.textContent.trim() !== element.textContent.trim();
    // A link may stretch over its card through a positioned pseudo-element.
    const sizes = (element) => [element.getBoundingClientRect(), ...['::before', '::after']
        .map((pseudo) => getComputedStyle(element, pseudo)).filter((style) => style.position === 'absolute')
        .map((style) => ({width: parseFloat(style.width), height: parseFloat(style.height)}))];
    const large = (element) => sizes(element).some(({width, height}) => Math.min(width, height) >= least - 0.5);
    const root = document.querySelector(':modal') ?? document;
    return [...root.querySelectorAll('a[href], button, input, select, textarea, summary, [role=tab], [role=button]')]
        .filter((control) => shown(control) && !inText(control) && ![control, ...control.labels ?? []].some(large))
        .map((control) => `${control.offsetWidth}x${control.offsetHeight} ${describe(control)}`);
"""


def assert_accessible(page, rules=AXE_TAGS, but=()):
    """Axe finds nothing against WCAG 2.2 AA or its best practices. The page must have JavaScript on."""
    if not page.evaluate(f"async () => {{ await ({SETTLE})(); return 'axe' in window; }}"):
        page.evaluate(AXE_SCRIPT)
    options = {"runOnly": rules, "resultTypes": ["violations"], "rules": {rule: {"enabled": False} for rule in but}}
    results = AxeResults(page.evaluate(RUN_AXE, options))
    assert results.violations_count == 0, results.generate_report()


def assert_no_overflow(page, width=None):
    """The page does not scroll sideways."""
    # A phone widens `innerWidth` to fit what overflows, so the width comes from outside the page.
    width = width or page.viewport_size["width"]
    needed = page.evaluate("document.documentElement.scrollWidth")
    if needed > width:
        culprits = "\n".join(page.evaluate(f"(width) => {{ {DESCRIBE} {OVERFLOWING} }}", width))
        raise AssertionError(f"The page is {needed} px wide on a {width} px screen:\n{culprits}")


def assert_touch_targets(page):
    """Each control, or its label, is large enough for a finger. Links within a sentence are exempt."""
    small = page.evaluate(f"(least) => {{ {DESCRIBE} {SMALL_TARGETS} }}", TOUCH_TARGET_PX)
    assert not small, f"These controls are under {TOUCH_TARGET_PX} px:\n" + "\n".join(small)
