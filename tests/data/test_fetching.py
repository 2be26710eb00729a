import hashlib
import shutil
import tarfile
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest
from data.samples import anomalous, write_avenue, write_ucsd
from typer.testing import CliRunner

from vadframe import UserError, fetching, open_dataset
from vadframe.cli.data import app
from vadframe.fetching import Download


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A loopback server, which is the only source that the command knows."""

    class Site(SimpleHTTPRequestHandler):
        folder, requests = tmp_path / "site", []

        def log_request(self, *_):
            self.requests.append(self.path)

        @classmethod
        def offer(cls, name, into=""):
            path = cls.folder / name
            digest = hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else None
            return Download(f"http://127.0.0.1:{server.server_port}/{name}", digest, into)

    Site.folder.mkdir()
    monkeypatch.setattr(fetching, "SOURCES", {})
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(tmp_path)
    with HTTPServer(("127.0.0.1", 0), partial(Site, directory=Site.folder)) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield Site
        server.shutdown()


def fetch(*downloads, options=()):
    fetching.SOURCES["set"] = downloads
    return CliRunner().invoke(app, ["fetch", "set", *options], catch_exceptions=False)


def pack(site, name, kind, folder):
    shutil.make_archive(site.folder / name, kind, folder.parent, folder.name)


def test_an_archive_is_unpacked_once_and_its_data_sets_are_printed(site, tmp_path):
    pack(site, "ucsd", "gztar", write_ucsd(tmp_path / "v1p2/UCSDped2").parent)
    for _ in range(2):
        assert fetch(site.offer("ucsd.tar.gz")).stdout == "data/set/UCSDped2\n"
    assert site.requests == ["/ucsd.tar.gz"]
    assert anomalous(open_dataset("data/set/UCSDped2"))["Test001"] == [2, 3, 4, 5]
    assert not list(tmp_path.glob("data/*.download"))


def test_a_second_try_keeps_the_finished_download(site, tmp_path):
    pack(site, "videos", "zip", write_avenue(tmp_path / "Avenue Dataset", tmp_path))
    downloads = site.offer("videos.zip"), site.offer("labels.zip", "ground_truth_demo")
    with pytest.raises(UserError, match=r"labels\.zip could not be downloaded .*404"):
        fetch(*downloads)
    assert not (tmp_path / "data/set").exists()
    pack(site, "labels", "zip", tmp_path / "ground_truth_demo")
    fetch(*downloads)
    assert site.requests.count("/videos.zip") == 1
    assert anomalous(open_dataset("data/set")) == {"01": [1, 2], "10": [4]}


def test_a_wrong_checksum_leaves_nothing(site, tmp_path):
    (site.folder / "a.zip").write_bytes(b"right")
    download = site.offer("a.zip")
    (site.folder / "a.zip").write_bytes(b"wrong")
    with pytest.raises(UserError, match="checksum"):
        fetch(download)
    assert not list(tmp_path.glob("data/*/*"))


def test_a_file_without_a_checksum_must_open_as_the_data_set(site, tmp_path):
    download = site.offer("Crowd-Activity-All.avi")
    (site.folder / "Crowd-Activity-All.avi").write_text("<html>Please sign in</html>")
    with pytest.raises(UserError, match="not the data set"):
        fetch(download)
    assert not list(tmp_path.glob("data/*/*"))


@pytest.mark.parametrize("name", ["climbs.zip", "links.tar.gz"])
def test_an_archive_cannot_write_outside_its_folder(site, tmp_path, name):
    with zipfile.ZipFile(site.folder / "climbs.zip", "w") as zipped:
        zipped.writestr("../../../escaped", "")
    with tarfile.open(site.folder / "links.tar.gz", "w:gz") as tar:
        link = tarfile.TarInfo("door")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
        tar.addfile(link)
        tar.addfile(tarfile.TarInfo("door/escaped"))
    with pytest.raises(UserError, match="cannot be unpacked"):
        fetch(site.offer(name))
    assert not list(tmp_path.rglob("escaped"))


def test_an_archive_beyond_the_limit_is_refused(site, tmp_path, monkeypatch):
    pack(site, "ucsd", "zip", write_ucsd(tmp_path / "UCSDped2"))
    monkeypatch.setattr(fetching, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(UserError, match="limit"):
        fetch(site.offer("ucsd.zip"))


def test_a_users_own_folder_is_left_alone(site, tmp_path):
    with pytest.raises(UserError, match="holds other files"):
        fetch(site.offer("a.zip"), options=["--out", str(tmp_path)])
    assert site.requests == []
