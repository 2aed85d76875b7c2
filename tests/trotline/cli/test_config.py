"""The config file, and how it combines with flags and the environment."""

import pytest

from tests.trotline.cli.arguments import arguments_of
from trotline.cli.config.operator import Operator
from trotline.schemas.errors import UsageError


@pytest.fixture
def load(tmp_path):
    """Returns the arguments of a command line, given the text of its config file."""

    def load(config, command_line="crawl"):
        path = tmp_path / "trotline.toml"
        path.write_text(config, encoding="utf-8")
        return arguments_of(f"{command_line} --config {path}")

    return load


def test_flags_go_before_the_environment_and_that_before_the_config(load, monkeypatch):
    monkeypatch.setenv("TROTLINE_PREFIX", "environment")
    monkeypatch.setenv("TROTLINE_HOME", "environment")
    arguments = load('delay = 5\nfloor = 3\nprefix = "config"', "crawl --delay 4 --home flag")
    options = Operator(arguments).options
    assert options.delay == 4
    assert options.floor == 3
    assert arguments.location.prefix == "environment"
    assert arguments.location.home == "flag"


def test_keys_may_have_dashes_and_a_list_of_one_needs_no_brackets(load):
    arguments = load('about = "电池"\nmax-pages = 9')
    assert arguments.crawl.options == {"about": ("电池",), "max_pages": 9}


@pytest.mark.parametrize("spelling", ["SITE", " Site ", "ｓｉｔｅ"])
def test_a_choice_may_be_in_any_case_or_width(load, spelling):
    assert load(f'scope = "{spelling}"').crawl.options == {"scope": "site"}


def test_any_number_may_be_in_quotes(load):
    assert load('v = "1"\nworkers = "2"').workers == 2


def test_a_switch_in_the_config_holds_until_a_flag_says_otherwise(load):
    assert load("fresh = true").fresh
    assert load("sitemaps = false").crawl.options == {"sitemaps": False}
    assert load("sitemaps = false", "crawl --sitemaps").crawl.options == {"sitemaps": True}


def test_paths_are_relative_to_the_config_file(load, tmp_path):
    arguments = load('seeds = "list.txt"\nplugin = "mine.py"\noutput = "-"')
    assert arguments.crawl.seeds == str(tmp_path / "list.txt")
    assert arguments.operator_options["plugin"] == str(tmp_path / "mine.py")
    assert arguments.output == "-"
    assert load('plugin = "a.module"').operator_options["plugin"] == "a.module"


@pytest.mark.parametrize(
    ("command_line", "setting"),
    [
        ("records", "output"),
        ("audit", "output"),
        ("export", "output"),
        ("reprocess", "output"),
        ("reprocess", "text"),
        ("schema draft", "output"),
        ("schema draft", "name"),
        ("status", "name"),
        ("sites", "name"),
        ("wait", "timeout"),
    ],
)
def test_a_crawls_key_does_not_reach_a_flag_that_means_something_else(load, command_line, setting):
    config = 'name = "batteries"\noutput = "pages.jsonl"\ntext = "none"\ntimeout = 5'
    assert getattr(load(config, command_line), setting) is None


def test_the_default_config_is_read_by_all_but_the_demo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "trotline.toml").write_text('output = "pages.jsonl"')
    assert arguments_of("crawl").output == "pages.jsonl"
    assert arguments_of("demo").output is None


def test_a_command_that_has_no_proxy_flag_still_uses_the_proxy(load, monkeypatch):
    assert load('proxy = "config:1"', "delete").proxy == "config:1"
    monkeypatch.setenv("TROTLINE_PROXY", "environment:1")
    assert load("", "delete").proxy == "environment:1"


@pytest.mark.parametrize(
    ("config", "explanation"),
    [
        ("dealy = 3", "did you mean 'delay'"),
        ('allow_private = "no"', "true or false"),
        ("max_pages = 1.5", "max_pages must be a whole number, not 1.5"),
        ("delay = true", "delay must be a number, not True"),
        ("about = [1]", "about must be a list of texts"),
        ("name = 7", "name must be text in quotes"),
        ("max_time = []", "max_time must be text in quotes"),
        ('scope = "world"', "scope must be one of seeds, prefix"),
        ("workers = 0", "--workers must be between 1 and 256"),
        ("max_pages = 1\nmax-pages = 2", "given twice"),
        ('broker_password = "x"', "no password"),
        ('llm_model = "x"', "unknown key"),
        ("[crawl]\ndelay = 3", "top level"),
        ("delay = ", "line 1|end of document"),
        ('home = "~no-such-user/crawls"', "trotline.toml: home .* unknown user"),
        ("v = 2", "upgrade Trotline"),
    ],
)
def test_a_bad_config_names_the_fix(load, config, explanation):
    with pytest.raises(UsageError, match=explanation):
        load(config)


def test_a_missing_config_is_named_on_the_last_line(run):
    result = run("status", "--config", "missing.toml")
    assert result.status == 2
    assert "missing.toml" in result.err.splitlines()[-1]


def test_site_tables_give_options_and_logins_and_show_no_secret(load, monkeypatch):
    monkeypatch.setenv("KEY", "secret")
    config = """
        proxy = "me:secret@127.0.0.1:7890"
        [sites."www.例子.cn"]
        floor = 5
        cookies = "a=secret; b=2"
        [sites."https://api.example.org:8443"]
        headers = { Authorization = "Bearer ${KEY}" }
    """
    operator = Operator(load(config))
    assert operator.options.at("xn--fsqu00a.cn").delay == 5
    assert operator.options.at("example.org").delay == 2
    first, second = operator.access.logins
    assert first.cookies == {"a": "secret", "b": "2"}
    assert second.headers == {"Authorization": "Bearer secret"}
    assert str(second.place) == "https://api.example.org:8443"
    assert operator.options.proxy == "http://127.0.0.1:7890"
    assert "secret" not in f"{operator.options} {operator.access}"


@pytest.mark.parametrize(
    ("config", "explanation"),
    [
        ("[sites.example.org]\ndelay = 3", "needs quotes"),
        ('[sites."a.example"]\ndealy = 3', "did you mean 'delay'"),
        ('[sites."a.example"]\ndelay = 0.1', "a.example.*under the floor"),
        ('[sites."a.example/docs"]\ndelay = 3', "must name a host"),
        ('[sites."a.example.org"]\ndelay = 3\n[sites."b.example.org"]\ndelay = 4', "has one pace"),
        ('[sites."a.example"]\nheaders = { A = "${NOT_SET}" }', "NOT_SET.*not set"),
        ('[sites."a.example"]\nheaders = { A = "secret\\r\\nB: c" }', "printable ASCII"),
        ('[sites."a.example"]\nheaders = { User-Agent = "secret" }', "--contact"),
        ('proxy = "socks4://me:secret@127.0.0.1:1080"', "SOCKS4 has no passwords"),
    ],
)
def test_a_bad_site_table_names_the_fix_and_no_secret(load, config, explanation):
    # It is refused only when it is used.
    operator = Operator(load(config))
    with pytest.raises(UsageError, match=explanation) as error:
        operator.check(print)
    assert "secret" not in str(error.value)


def test_a_proxy_in_the_environment_that_is_not_used_gets_a_warning(load, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://me:secret@127.0.0.1:7890")
    assert '--proxy "$' in Operator(load("")).proxy_warning
    assert Operator(load("", "crawl --proxy 127.0.0.1:7890")).proxy_warning is None


def test_a_config_pasted_from_a_page_gives_the_same_result(load):
    clean = load('delay = 3.5\ncontact = "a@a.example"\n[sites."a.example"]\nfloor = 9')
    pasted = load(
        '```toml\ndelay =\u00a0"3.5"\ncontact = “a@a.example”\n[sites."a.example"]\nfloor = "9"\n```'
    )
    assert Operator(pasted).options == Operator(clean).options
