"""Measure the explorer on one module: writing the page, opening it, and answering clicks.

    python -m benchmarks.explorer MODULE [FLAG ...]

The flags go to `attributor explore`. It needs Debian's chromium and chromium-driver.
"""

from __future__ import annotations

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from selenium import webdriver

# Times a click up to the layout that follows it, on the nth element that fits, or on the last.
CLICK = """
const all = document.querySelectorAll(arguments[0]);
if (!all.length) return null;
const target = all[Math.min(arguments[1], all.length - 1)], start = performance.now();
target.click();
document.body.getBoundingClientRect();
return performance.now() - start;
"""
WHEN_READY = """
const wait = () => document.body.hasAttribute("aria-busy")
  ? setTimeout(wait, 5) : requestAnimationFrame(() => arguments[0](performance.now()));
wait();
"""
TOUR = (
    "#found .function", "#view .fact", "#reasons .step", "#source button", "#view .pointer",
    "[data-view=calls]", ".callees .name", ".site", "#view .fact", "[data-view=graph]",
    "[data-view=findings]", "#view .finding", "[data-view=changes]", "[data-view=code]",
    "#reasons .close", "#everything", "#reasons .tally",
)  # fmt: skip


def write_page(arguments: list[str], page: Path) -> None:
    start = time.monotonic()
    command = [sys.executable, "-m", "attributor", "explore", *arguments, "-o", str(page)]
    subprocess.run(command, check=True)
    seconds, usage = time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"written in {seconds:.1f} s ({usage.ru_utime + usage.ru_stime:.1f} s of CPU time)")
    print(f"with {usage.ru_maxrss / 1024:.0f} MB, as {page.stat().st_size / 1e6:.1f} MB")


def browse(driver: webdriver.Chrome, page: Path) -> None:
    driver.get(page.as_uri())
    print(f"opens in {driver.execute_async_script(WHEN_READY) / 1000:.2f} s")
    clicks = []
    for turn in range(20):
        driver.execute_script("location.hash = ''")
        for selector in TOUR:
            if (milliseconds := driver.execute_script(CLICK, selector, turn)) is not None:
                clicks.append((milliseconds, selector))
    clicks.sort()
    print(f"of {len(clicks)} clicks the median takes {clicks[len(clicks) // 2][0]:.0f} ms")
    print("the slowest:", ", ".join(f"{ms:.0f} ms on {what}" for ms, what in clicks[:-4:-1]))


def main() -> None:
    options = webdriver.ChromeOptions()
    options.binary_location = "/usr/bin/chromium"
    for flag in ("--headless=new", "--no-sandbox", "--disable-gpu", "--window-size=1400,900"):
        options.add_argument(flag)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "page.html")
        write_page(sys.argv[1:], page)
        with webdriver.Chrome(options, webdriver.ChromeService("/usr/bin/chromedriver")) as driver:
            browse(driver, page)


if __name__ == "__main__":
    main()
