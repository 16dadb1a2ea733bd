"""A real MediaWiki on loopback: Debian's `mediawiki` package, SQLite and PHP's own server.

It has no CirrusSearch, so its search wants every word, knows no stems and does not rank.
"""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

HOME = Path("/usr/share/mediawiki")
AVAILABLE = bool(shutil.which("php")) and (HOME / "api.php").exists()
SETTINGS = """
$wgMainCacheType = CACHE_NONE;
$wgParserCacheType = CACHE_DB;
$wgCacheDirectory = __DIR__ . '/cache';
$wgLocalisationCacheConf['store'] = 'array';
$wgUseDatabaseMessages = false;
$wgJobRunRate = 0;
$wgPingback = false;
$wgInterwikiCache = ['__global:en' => '0 http://127.0.0.1:9/$1'];  // so that [[en:Title]] is a language link
$wgInterwikiScopes = 2;
"""
FILL = """<?php
require_once '/usr/share/mediawiki/maintenance/Maintenance.php';
class Fill extends Maintenance {
    public function execute() {
        $services = MediaWiki\\MediaWikiServices::getInstance();
        $user = User::newSystemUser('Importer', ['steal' => true]);
        $pages = $services->getWikiPageFactory();
        $pages->newFromTitle(Title::newMainPage())->doDeleteArticleReal('', $user);
        foreach (json_decode(file_get_contents(__DIR__ . '/articles.json'), true) as [$name, $text]) {
            $title = Title::newFromText($name);
            if (!$title || !$title->canExist()) { $this->error("Not a valid title: $name"); continue; }
            $pages->newFromTitle($title)->doUserEditContent(new WikitextContent($text), $user, '');
            DeferredUpdates::doUpdates();
        }
        // Pages rendered so far show links to later pages as missing.
        $services->getParserCache()->getCacheStorage()->deleteAll();
        // Without statistics, SQLite runs each search once for every page.
        $this->getDB(DB_PRIMARY)->query('ANALYZE');
    }
}
$maintClass = Fill::class;
require_once RUN_MAINTENANCE_IF_MAIN;
"""


@contextmanager
def mediawiki(articles: Mapping[str, str], language: str = "en") -> Iterator[str]:
    """Serve `articles` (title to wikitext), and yield the address of `api.php`."""
    with tempfile.TemporaryDirectory(prefix="mediawiki-") as name, socket.socket() as probe:
        folder = Path(name)
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        environment = {**os.environ, "MW_CONFIG_FILE": str(folder / "LocalSettings.php")}
        _install(folder, port, language, environment)
        (folder / "articles.json").write_text(json.dumps(list(articles.items())))
        (folder / "fill.php").write_text(FILL)
        _php(folder / "fill.php", environment=environment)
        probe.close()
        command = ["php", "-d", "opcache.enable_cli=1", "-d", "opcache.validate_timestamps=0"]
        server = subprocess.Popen(
            [*command, "-S", f"127.0.0.1:{port}", "-t", HOME],
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            _wait_for(port, server)
            yield f"http://127.0.0.1:{port}/api.php"
        finally:
            server.terminate()
            server.wait()


def _install(folder, port, language, environment):
    _php(
        HOME / "maintenance/install.php",
        "--dbtype=sqlite",
        f"--dbpath={folder}",
        f"--confpath={folder}",
        f"--server=http://127.0.0.1:{port}",
        "--scriptpath=",
        f"--lang={language}",
        "--extensions=Cite,ParserFunctions",
        "--skins=Vector",
        "--pass=only-for-this-test-wiki",
        "Wikipedia",
        "Admin",
        environment=environment,
    )
    with (folder / "LocalSettings.php").open("a") as settings:
        settings.write(SETTINGS)


def _php(*arguments, environment):
    done = subprocess.run(["php", *arguments], env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"MediaWiki could not be set up:\n{done.stdout}{done.stderr}")


def _wait_for(port, server):
    while server.poll() is None:
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    raise RuntimeError("PHP's server did not start.")
