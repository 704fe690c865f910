"""How well and how fast pictures are read: python -m benchmarks.pictures [PART]...

Logos are wordmarks of the npm package devicon (MIT), and bitmaps from Debian's packages.
Their names are model-labelled. Scans are pages of Debian's manuals, printed at 200 dpi, tilted,
blurred and speckled; their text layer says which words there are. Times are processor time.
"""

import json
import random
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

import psutil
import pypdfium2 as pdfium
from PIL import Image, ImageFilter

from spidersvc.content.pictures.looking import look
from spidersvc.content.pictures.near import NearMisses
from spidersvc.evidence.pictures import Picture

SHARE = Path("/usr/share")
DEVICON = Path(".venv/logos/node_modules/devicon")
# Each is the name of its folder, and is written in the logo.
WORDMARKS = """algolia almalinux anaconda android angular ansible apache appwrite archlinux
arduino astro atom azure babylonjs bamboo behance bitbucket bootstrap browserstack cairo cakephp
cassandra centos chrome cloudflare confluence couchdb debian digitalocean docker drupal
eclipse elasticsearch elixir erlang eslint fastapi firebase firefox flask gatsby github gitlab
grafana heroku ionic jira julia kotlin kubernetes laravel mariadb mongodb"""
BITMAPS = {
    "wordpress/wp-admin/images/wordpress-logo.png": "WordPress",
    "wordpress/wp-content/plugins/akismet/_inc/img/logo-full-2x.png": "Akismet",
    "mediawiki/resources/assets/poweredby_mediawiki_88x31.png": "MediaWiki",
    "mediawiki/resources/assets/poweredby_mediawiki_176x62.png": "MediaWiki",
    "mediawiki/resources/assets/debian/poweredby_debian_2x.png": "Debian",
    "mediawiki/resources/assets/licenses/public-domain.png": "Public Domain",
    "gitweb/static/git-logo.png": "git",
    "apache2/icons/apache_pb.png": "Apache",
}
PHOTOS = "wordpress/wp-content/themes/twentytwentyone/assets/images"
# A manual, a page of it, and the angle at which that lies on the scanner.
SCANS = [
    ("doc/shared-mime-info/shared-mime-info-spec.pdf", 2, 0.8),
    ("doc/shared-mime-info/shared-mime-info-spec.pdf", 0, 91),
    ("doc/libtasn1-doc/libtasn1.pdf", 4, 179),
    ("doc/libtasn1-doc/libtasn1.pdf", 11, -1.5),
]


def timed(data: bytes) -> tuple[str, float]:
    began = time.process_time()
    return look(Picture("", data), with_text=True).text or "", time.process_time() - began


def times(seconds: list[float]) -> str:
    return f"mean {mean(seconds):.2f} s, median {median(seconds):.2f} s, most {max(seconds):.2f} s"


def all_logos() -> Iterator[tuple[Path, str]]:
    for name in WORDMARKS.split():
        yield DEVICON / "icons" / name / f"{name}-original-wordmark.svg", name
    yield from ((SHARE / path, name) for path, name in BITMAPS.items())


def logos() -> None:
    if not DEVICON.exists():
        install = "npm install --silent --ignore-scripts --prefix .venv/logos devicon@2.17.0"
        subprocess.run(install.split(), check=True)
    results, seconds = Counter[str](), []
    for path, name in all_logos():
        if not path.exists():
            print(f"  not installed: {path}")
            continue
        text, took = timed(path.read_bytes())
        seconds.append(took)
        is_near = any(NearMisses([name]).within(text))
        result = "counted" if name.lower() in text.lower() else "possible" if is_near else "missed"
        results[result] += 1
        if result != "counted":
            print(f"  {result}: {name} in {path.name}, read as {text!r}")
    print(f"{len(seconds)} logos: {dict(results)}; {times(seconds)}")


def photos() -> None:
    seconds = [timed(path.read_bytes())[1] for path in sorted((SHARE / PHOTOS).glob("*.jpg"))]
    print(f"{len(seconds)} paintings without text: {times(seconds)}")


def scanned(page: pdfium.PdfPage, angle: float) -> bytes:
    image = page.render(200 / 72, grayscale=True).to_pil()
    image = image.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    noise = Image.frombytes("L", image.size, random.Random(1).randbytes(image.width * image.height))
    file = BytesIO()
    Image.blend(image.filter(ImageFilter.GaussianBlur(0.7)), noise, 0.12).save(file, "JPEG")
    return file.getvalue()


def scans() -> None:
    seconds = []
    for path, number, angle in SCANS:
        page = pdfium.PdfDocument(SHARE / path)[number]
        text, took = timed(scanned(page, angle))
        seconds.append(took)
        real, read = (
            Counter(re.findall(r"[^\W\d_]{4,}", each))
            for each in (page.get_textpage().get_text_range(), text)
        )
        print(f"  at {angle}°: {(real & read).total()} of {real.total()} words in {took:.1f} s")
    print(f"{len(seconds)} scanned pages: {times(seconds)}")


def job() -> None:
    """A whole job: the paintings, a scanned page, and two of the largest pictures that are read."""
    with TemporaryDirectory() as folder:
        site = Path(shutil.copytree(SHARE / PHOTOS, Path(folder, "site")))
        path, number, angle = SCANS[2]
        (site / "scan.jpg").write_bytes(scanned(pdfium.PdfDocument(SHARE / path)[number], angle))
        painting = Image.open(next(site.glob("*.jpg"))).convert("RGBA")
        for size in ((7000, 7000), (1400, 35_000)):
            large = painting.resize(size, Image.Resampling.NEAREST)
            large.save(site / f"{size[0]}.png", compress_level=1)
        names = [file.name for file in sorted(site.iterdir())]
        (site / "index.html").write_text("Pictures" + "".join(f"<img src={n}>" for n in names))
        words = ["audit", "https://example.com", "--folder", site, "-k", "tea", "--render=never"]
        command = [sys.executable, "-m", "spidersvc", *words, "--out", Path(folder, "out")]
        process, peak = (
            psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL),
            0,
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children()]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.02)
        summary = json.loads(Path(folder, "out/summary.json").read_bytes())
    print(f"{summary['conclusion']} Peak memory of the job: {peak >> 20} MB")


if __name__ == "__main__":
    print(f"the engine's start: {timed((SHARE / next(iter(BITMAPS))).read_bytes())[1]:.2f} s")
    for part in (logos, photos, scans, job):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
