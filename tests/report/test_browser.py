"""The explorer in Debian's headless Chromium, on pages that are local files."""

import os

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from attributor import parse_module, read_module
from attributor.attributes import nounwind
from attributor.report import format_html
from attributor.report.page import document
from tests.report.pages import CONTROLS_SHOWN, HOSTILE, KERNELS, LEDGER, SCRIPT

CHROMIUM, DRIVER = "/usr/bin/chromium", "/usr/bin/chromedriver"
TRANSFER = "transfer(Account&, Account&, long)"
FILLER = "".join(f"  %v{n} = add i32 0, {n}\n" for n in range(1000))
LONG = (
    f"define void @long() {{\n{FILLER}  call void @f0()\n  ret void\n}}\n"
    + "".join(f"define void @f{n}() {{\n call void @f{n + 1}()\n ret void\n}}\n" for n in range(99))
    + "declare void @f99()"
)
OUTLINED = "declare void @__omp_offloading_fe00_25a53e_f_l3_debug___omp_outlined_omp_outlined()"
# One line is removed and one added, so the two runs of lines do not pair up by their offsets.
RENUMBERED = (
    "".join(f'attributes #{n} = {{ "n"="{n}" }}\n' for n in range(10))
    + """
define i32 @f(i32 %x) #1 {
  %dead = add i32 %x, 1
  %a = add i32 %x, 2
  %b = add i32 %a, 3
  %c = add i32 %b, 4
  %d = add i32 %c, 5
  %known = mul i32 6, 7
  %e = add i32 %d, %known
  ret i32 %e
}
"""
)
ALIGNED = """
define internal i32 @get(ptr %p) {
  %value = load i32, ptr %p
  ret i32 %value
}
@wide = global i32 0, align 16
define i32 @f() {
  %v16 = call i32 @get(ptr @wide)
  ret i32 %v16
}
"""

C_STR = "_ZNKSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE5c_strEv"
# Two destructors of one name, and a `main` that has no line and whose source is gone.
ODD = f"""
@slot = global ptr @slot
define void @_ZN1AD0Ev() {{
  ret void
}}
define i32 @main() !dbg !3 {{
  call void @_ZN1AD0Ev(), !dbg !4
  call void @_ZN1AD2Ev(), !dbg !4
  call void asm sideeffect "nop", ""()
  %p = load ptr, ptr @slot
  ret i32 0
}}
declare void @_ZN1AD2Ev()
declare void @{C_STR}()
!llvm.dbg.cu = !{{!0}}
!llvm.module.flags = !{{!2}}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "<b>gone.c", directory: "")
!2 = !{{i32 2, !"Debug Info Version", i32 3}}
!3 = distinct !DISubprogram(name: "main", file: !1, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocation(line: 7, scope: !3)
"""


def cut_down():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(document, "LARGE", 10)
        return format_html(read_module(LEDGER))


PAGES = {
    "jobs": lambda: format_html(read_module(LEDGER.with_name("jobs.ll"))),
    "events": lambda: format_html(read_module(LEDGER.with_name("events.ll")), closed_world=True),
    "renumbered": lambda: format_html(parse_module(RENUMBERED)),
    "aligned": lambda: format_html(parse_module(ALIGNED)),
    "odd": lambda: format_html(parse_module(ODD)),
    "large": cut_down,
    "ledger": lambda: format_html(read_module(LEDGER)),
    "hostile": lambda: format_html(parse_module(HOSTILE, SCRIPT)),
    "kernels": lambda: format_html(parse_module(KERNELS)),
    "long": lambda: format_html(parse_module(LONG), [nounwind], passes=""),
    "outlined": lambda: format_html(parse_module(OUTLINED), [nounwind], passes=""),
    "empty": lambda: format_html(parse_module("; nothing")),
}


class Explorer:
    def __init__(self, driver, folder):
        self.driver, self.folder = driver, folder

    def open(self, name):
        path = self.folder / f"{name}.html"
        if not path.exists():
            path.write_text(PAGES[name]())
        self.visit(path.as_uri())

    def visit(self, address):
        self.driver.get("about:blank")  # or an address of the same page would load nothing
        self.driver.get(address)
        self.wait_for("body:not([aria-busy])")

    def shown(self):
        """All the text of the page, and what is marked in it."""
        marks = ("[aria-current]", "[data-current]", ".selected", "[aria-pressed=true]")
        panes = self.texts("#found, #view, #reasons, #moment")
        return (
            panes,
            [self.texts(each) for each in marks],
            self.find("#search").get_property("value"),
        )

    def address(self):
        """Small changes reach it after a moment."""
        return self.driver.execute_async_script(
            "setTimeout(() => arguments[0](location.href), 150)"
        )

    def wait_until(self, condition):
        WebDriverWait(self.driver, 60, poll_frequency=0.05).until(lambda _: condition())

    def wait_for(self, selector):
        self.wait_until(lambda: self.texts(selector))

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.driver.execute_script(script, selector)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def fact(self, name):
        return self.find(f'#view .fact[title^="{name} of "]')

    def press(self, *keys):
        ActionChains(self.driver, duration=0).send_keys(*keys).perform()

    def search(self, query):
        """As if pasted: every key would cost a redraw."""
        self.find("#search").clear()
        self.press("/")
        self.driver.execute_cdp_cmd("Input.insertText", {"text": query})

    @property
    def focused(self):
        return self.driver.switch_to.active_element

    @property
    def title(self):
        return self.texts("#view .title h2")[0]


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    if not (os.path.exists(CHROMIUM) and os.path.exists(DRIVER)):
        pytest.skip("the packages chromium and chromium-driver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    for flag in (
        "--headless=new",
        "--no-sandbox",  # CI runs as root
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--window-size=1280,800",
    ):
        options.add_argument(flag)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SE_OFFLINE", "true")  # with both paths given, selenium fetches nothing anyway
        driver = webdriver.Chrome(options, webdriver.ChromeService(DRIVER))
    yield Explorer(driver, tmp_path_factory.mktemp("pages"))
    driver.quit()


@pytest.fixture
def page(browser):
    """A script error, or anything that the page's policy had to block, fails the test."""
    yield browser
    assert browser.driver.get_log("browser") == []


def test_search_finds_functions_facts_and_lines(page):
    page.open("ledger")
    page.search("check_f")
    assert page.texts("#found .function bdi") == ["check_funds(Account const&, long)"]
    page.search("not nounwind")
    assert [name.partition("(")[0] for name in page.texts("#found .fact .below")] == [
        "withdraw",
        "check_funds",
        "transfer",
        "__cxa_throw",
    ]
    page.search("call void @__cxa_throw")
    page.find("#found .hit").click()
    assert page.title == "check_funds(Account const&, long)"
    assert "@__cxa_throw(" in page.find("#view .line[data-current]").text
    page.search("no such thing")
    assert page.texts("#found p") == ["Nothing matches."]


def test_the_end_of_an_outlined_name_is_in_sight(page):
    page.open("outlined")
    [name] = [
        each
        for each in page.driver.find_elements(By.CSS_SELECTOR, "#found .function bdi")
        if "outlined" in each.text
    ]
    assert name.get_property("scrollHeight") == name.get_property("clientHeight")


def test_a_click_through_a_chain_leads_to_the_first_cause(page):
    page.open("ledger")
    page.find('#found [title^="transfer"]').click()
    page.fact("nounwind").click()
    visited = []
    for step in page.driver.find_elements(By.CSS_SELECTOR, "#reasons .step"):
        step.click()
        visited.append((page.title.partition("(")[0], page.find("#view [data-current] code").text))
    assert [name for name, _ in visited] == ["transfer", "withdraw", "check_funds", "__cxa_throw"]
    assert "call void @_Z8withdraw" in visited[0][1]
    assert page.texts(".excerpt")[0] == "ledger.cpp:37:3 withdraw(from, amount);"
    assert page.texts(".sentence")[-1].endswith("for __cxa_throw: it is only declared")
    page.driver.back()
    page.wait_for('#found [aria-current][title^="check_funds"]')


def test_the_slider_replays_a_fall(page):
    page.open("ledger")
    page.search("not nounwind transfer")
    page.press(Keys.ENTER)
    fact, slider = page.fact("nounwind"), page.find("#time")

    def verdict():
        return fact.get_attribute("title").removeprefix(f"nounwind of {TRANSFER}: ")

    assert verdict() == "no"
    ActionChains(page.driver, duration=0).move_to_element(slider).click().perform()
    assert 0.4 < int(slider.get_attribute("value")) / int(slider.get_attribute("max")) < 0.6
    page.press(Keys.HOME)
    assert verdict() == "not yet asked"
    created, fell, _ = page.driver.find_elements(By.CSS_SELECTOR, ".event")
    created.click()
    assert verdict() == "yes, assumed so far"
    fell.click()
    assert page.find("#told").text == f"nounwind falls to no for {TRANSFER}"
    page.press("r", Keys.ARROW_LEFT)
    assert verdict() == "yes, assumed so far"
    page.press(">>")
    assert verdict() == "no"
    page.press(Keys.END, Keys.ARROW_LEFT, "p")
    page.wait_for("body:not(.replaying)")


def test_the_keyboard_reaches_every_view(page):
    page.open("ledger")
    page.press("f", Keys.ARROW_DOWN, Keys.ARROW_DOWN, Keys.ENTER)
    assert page.title == "withdraw(Account&, long)"
    before = page.texts("#view .signature .fact .name").index("nounwind")
    page.press("v", Keys.TAB, Keys.ARROW_RIGHT, *[Keys.TAB] * (before - 1), Keys.ENTER)
    assert page.texts(".headline .name") == ["nounwind"]
    page.press("jjj")
    assert page.title == "__cxa_throw"
    page.press("k2")
    assert page.focused.get_attribute("aria-label").startswith("nounwind of check_funds")
    page.press(Keys.ARROW_LEFT, Keys.ENTER)
    assert page.focused.get_attribute("aria-label").startswith("nounwind of withdraw")
    page.press("3")
    assert page.title == "-passes=attributor"
    assert "+nounwind" in page.texts(".explained .gained")
    light = page.find("body").value_of_css_property("background-color")
    page.press("t?")
    assert page.find("body").value_of_css_property("background-color") != light
    assert page.find("#keys").is_displayed()


def test_edges_differ_in_more_than_colour(page):
    page.open("kernels")
    page.press("a")
    page.search("callers barrier_simple_generic")
    page.press(Keys.ENTER, "2")
    looks = page.driver.execute_script("""
        return ["required", "optional", "virtual"].map((kind) => [
            getComputedStyle(document.querySelector(`.${kind} .shaft`)).strokeDasharray,
            document.querySelector(`.${kind} .head`).getAttribute("d")])""")
    assert [len(set(each)) for each in zip(*looks, strict=True)] == [3, 3]
    assert page.texts(".canvas .virtual title")


def test_the_table_of_kernels_draws_frames_to_scale(page):
    page.open("kernels")
    page.press("4")
    headings = page.texts("thead th")
    cells = page.texts("tbody tr:first-child .cell .value")
    tiled = dict(zip(headings[1:], cells, strict=True))
    assert (tiled["Mode"], tiled["Can be SPMD"]) == ("generic", "yes")
    assert "hostcall_buffer" in tiled["Hidden arguments"]
    tile, counts = (page.find(f'.piece[title^="@{name}"]').rect for name in ("tile", "counts"))
    assert tile["width"] == pytest.approx(3 * counts["width"], abs=3)
    assert "@extra" in page.texts(".piece.dynamic")
    page.find('.cell[title^="spmd of opaque"]').click()
    assert "unknown" in "".join(page.texts("#reasons .step"))


def test_hostile_names_stay_text(page):
    page.open("hostile")
    assert page.title == SCRIPT
    page.search("not nounwind")
    page.press(Keys.ENTER)
    assert page.texts("#reasons .subject") == [SCRIPT, CONTROLS_SHOWN]
    page.press("a")
    for view in "23451":
        page.press(view)
        (shown,) = page.texts("#view")
        assert SCRIPT in shown
        assert shown.replace("\u00a0", " ").isprintable()
        assert page.texts("img, i, #view b, script:not(#data, [type=module])") == []
    assert page.driver.title == f"{SCRIPT} - attributor"


def test_what_is_long_is_made_as_it_is_needed(page):
    page.open("long")
    assert len(page.texts(".line")) < 200
    page.fact("nounwind").click()
    assert len(page.texts(".step")) == 20
    assert "only declared" in page.texts(".step")[-1]
    page.press("j")
    line, pane = page.find(".line[data-current]"), page.find("#view").rect
    assert "call void @f0()" in line.text
    assert pane["y"] < line.rect["y"] < pane["y"] + pane["height"]
    page.press("j" * 13)
    assert page.title == "f12"


def test_an_empty_module_has_every_view(page):
    page.open("empty")
    page.press("23456p1")
    assert page.title == "(module)"


def test_back_forward_and_a_link_restore_the_step_of_a_chain(page):
    page.open("ledger")
    page.search("not nounwind transfer")
    page.press(Keys.ENTER, "jj")
    second = page.shown()
    page.press("j")
    third = page.shown()
    assert second != third
    page.driver.back()
    page.wait_until(lambda: page.shown() == second)
    page.driver.forward()
    page.wait_until(lambda: page.shown() == third)
    page.visit(page.address())
    assert page.shown() == third


@pytest.mark.parametrize(
    ("name", "query", "keys", "clicks"),
    [
        ("kernels", "unneeded_inputs opaque", "a,,", [".part", ".step"]),
        ("ledger", "nounwind in_credit", "", [".toggle"]),
        ("ledger", "not nounwind withdraw", "2", ["#depth option"]),
        ("long", "not nounwind @long", "j" * 15, []),
        ("jobs", "taint", "jj", []),
        ("events", "publish", "5", [".indirect .site"]),
        ("events", "publish", "", [".pointer"]),
    ],
)
def test_the_address_holds_all_that_is_shown(page, name, query, keys, clicks):
    page.open(name)
    page.search(query)
    page.press(Keys.ENTER, keys)
    for selector in clicks:
        page.find(selector).click()
    shown = page.shown()
    page.visit(page.address())
    assert page.shown() == shown


def test_a_damaged_address_gives_the_first_view(page):
    page.open("ledger")
    first = page.shown()
    page.visit(page.address().partition("#")[0] + "#view=x&fn=999&node=-5&time=a&toString=1")
    assert page.shown() == first


def test_a_finding_is_followed_to_its_source_line(page):
    page.open("jobs")
    page.press("6")
    page.find("#view .finding").click()
    assert "system(" in page.texts("#source [data-current] code")[0]
    assert page.texts("#view .line[data-current] .finding .badge") == ["taint"]
    page.press("jj")
    assert page.title == "setting"
    assert page.texts("#source [data-current] code") == ["  const char *value = getenv(key);"]
    assert "@getenv" in page.texts("#view .line[data-current] code")[0]


def test_a_line_of_source_leads_to_its_instructions(page):
    page.open("jobs")
    page.search("setting")
    page.press(Keys.ENTER)
    page.find("#source button.line:last-child").click()
    related = page.texts("#view [data-related] code")
    assert ["icmp" in related[0], "ret ptr" in related[-1]] == [True, True]
    assert not any("@getenv" in each for each in related)


def test_the_call_graph_gives_the_reason_for_an_indirect_edge(page):
    page.open("events")
    page.search("publish")
    page.press(Keys.ENTER, "5")
    assert page.texts(".callers .direct .name") == ["main"]
    assert page.texts(".callees .indirect .name") == ["beep", "log_event"]
    page.find(".callees .indirect .site").click()
    assert page.texts("#reasons h2") == ["publish may call beep through a pointer"]
    assert "subscribe(beep);" in page.texts("#reasons .excerpt")[-1]
    page.find(".callees .indirect .name").click()
    assert page.texts(".callers .indirect .name") == ["publish"]


def test_the_page_opens_at_main_and_names_its_missing_source(page):
    page.open("odd")
    assert page.title == "main"
    assert page.texts("#view .omission bdi") == ["<b>gone.c"]
    page.open("jobs")
    assert page.texts("#view .omission") == []


def test_a_long_name_keeps_its_method_and_wraps_between_words(page):
    page.open("odd")
    words = page.driver.execute_script(
        "return [...arguments[0].childNodes].map((each) => each.textContent).filter(Boolean)",
        page.find(f'#found [title$="{C_STR}"] bdi'),
    )
    assert words == ["std::__cxx11::", "basic_", "string<…>::", "c_", "str() const"]


def test_callees_of_one_name_stay_apart(page):
    page.open("odd")
    page.press("5")
    assert page.texts(".callees .name") == ["A::~A()", "A::~A()"]
    assert page.texts(".callees .site") == ["<b>gone.c:7", "<b>gone.c:7", "IR line 9"]


def test_unknown_memory_is_not_counted_as_an_object(page):
    page.open("odd")
    page.find(".line .pointer").click()
    assert page.texts("#reasons h3") == ["May point to 1 object or unknown memory"]


def test_the_diff_leaves_out_the_comments_between_functions(page):
    page.open("ledger")
    page.press("3")
    page.find('#found [title^="(module)"]').click()
    assert any("attributes #" in each for each in page.texts(".diff.added"))
    assert not any("; Function Attrs" in each for each in page.texts(".diff"))


def test_a_pointer_leads_to_its_allocation(page):
    page.open("events")
    page.search("publish")
    page.press(Keys.ENTER)
    page.find(".line .pointer").click()
    page.press("j")
    assert page.title == "subscribe"
    assert "malloc" in page.texts("#source [data-current] code")[0]


def test_the_diff_marks_a_new_group_and_puts_a_remark_by_its_line(page):
    page.open("renumbered")
    page.press("3")
    assert "#1" in page.texts(".removed mark")
    assert "#10" in page.texts(".added mark")
    before = page.driver.execute_script("""
        return [...document.querySelectorAll(".listing .remark")].map((each) =>
            [each.previousElementSibling.textContent, each.textContent])""")
    assert any("%known = mul" in line and "always 42" in remark for line, remark in before)
    assert page.texts(".remarks") == []


def test_a_size_says_when_it_is_from(page):
    page.open("renumbered")
    assert "8 instructions before the passes, 6 after" in page.texts(".title .detail")


def test_each_fact_of_a_kernel_leads_to_code(page):
    page.open("kernels")
    page.press("4")
    page.find('.piece[title^="@tile"]').click()
    assert "store i32 0, ptr addrspace(3)" in page.texts("#reasons .chain .excerpt")[-1]
    for cell in page.driver.find_elements(By.CSS_SELECTOR, ".cell"):
        cell.click()
        assert page.texts("#reasons .step")


def test_the_replay_shows_a_frame_as_it_then_was(page):
    page.open("kernels")
    page.press("4")
    cell = page.find('.cell[title^="lds_frame of tiled"]')
    cell.click()
    assert cell.text == "1,024 bytes"
    page.find(".event").click()
    assert cell.text.split()[-2:] == ["0", "bytes"]
    assert not page.find('.piece[title^="@tile"]').is_displayed()
    page.press("a")
    page.search("lds_needs")
    page.press(Keys.ENTER)
    page.driver.find_elements(By.CSS_SELECTOR, ".event")[1].click()
    assert "@tiled reaches @tile, @counts" in page.find("#told").text


def test_a_click_counts_while_the_replay_plays(page):
    page.open("ledger")
    page.press("p")
    page.wait_for("#told")
    moment = page.find("#moment")
    press = ActionChains(page.driver, duration=0).move_to_element(moment).click_and_hold()
    press.pause(0.3).release().perform()
    assert page.texts(".headline .name") == page.texts("#told b")


@pytest.mark.parametrize(
    ("name", "query", "first"),
    [
        ("aligned", "align 16", "align of %p in get: 16"),
        ("ledger", "nounwind __cxa_throw", "nounwind of __cxa_throw: no"),
    ],
)
def test_search_takes_a_fact_a_value_and_a_name_together(page, name, query, first):
    page.open(name)
    page.search(query)
    assert page.find("#found .fact").get_attribute("title") == first
    assert not any("%v16" in each for each in page.texts("#found .hit"))


@pytest.mark.parametrize(
    ("name", "query"), [("kernels", "lds_frame"), ("events", "not nosync publish")]
)
def test_every_view_fits_a_small_window(page, name, query):
    size = {"width": 1000, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    try:
        page.open(name)
        page.search(query)
        page.press(Keys.ENTER)
        for view in "123456":
            page.press(view)
            overflowing = page.driver.execute_script("""
                const root = document.documentElement;
                return [...document.querySelectorAll("html, header, footer, .pane")]
                    .filter((e) => e.scrollWidth > e.clientWidth || root.scrollHeight > 700)
                    .map((e) => e.id || e.tagName)""")
            assert overflowing == [], view
    finally:
        page.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_the_page_of_a_large_module_says_what_it_left_out(page):
    page.open("large")
    facts, passes = page.texts(".omission")
    assert ["-f NAME" in facts, "-passes=attributor" in passes] == [True, True]
    assert page.texts(".signature .position")[0] == "function"
    assert not page.texts('.fact[title^="captures"]')
