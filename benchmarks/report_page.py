"""Time a report in Chromium: opening it, and each thing that a reader does, up to the new layout.

python -m benchmarks.report_page report.html
"""

import argparse
import shutil
from pathlib import Path
from statistics import median

from tests.report.browser import chromium

TYPE = "const box = document.querySelector('#search'); box.value = '{}'; box.dispatchEvent(new Event('input'));"
OPEN = "replaceView('{}', view.run.name, {});"
ACTIONS = {
    "search": [TYPE.format(text) for text in ("b", "ba", "ban", "bank", "e", "")],
    "sort": [f"document.querySelectorAll('#list th')[{place}].click();" for place in (0, 1, 2, 3, 1, 3)],
    "open a base": [OPEN.format("base", f"view.run.order[{place}]") for place in range(6)],
    "open a word": [OPEN.format("word", f"view.run.words.at(-{place})") for place in range(1, 7)],
}
TIMED = "const start = performance.now(); {} document.body.offsetHeight; return performance.now() - start"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    page = parser.parse_args().file.absolute()
    with chromium(shutil.which("chromedriver") or parser.error("chromedriver is not on the path")) as browser:
        browser.get(page.as_uri())
        opened = browser.execute_script("return performance.getEntriesByType('navigation')[0].loadEventEnd")
        count = browser.find_element("id", "count").text
        print(f"{count}, {page.stat().st_size / 1e6:.1f} MB, open in {opened:,.0f} ms")
        for name, scripts in ACTIONS.items():
            times = [browser.execute_script(TIMED.format(script)) for script in scripts]
            print(f"{name:12} median {median(times):4.0f} ms, slowest {max(times):4.0f} ms")


if __name__ == "__main__":
    main()
