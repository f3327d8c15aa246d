import pytest

from deskmate.playground.services.github import local_github
from deskmate.tools.tool import Approval, Effect

SHOP = {"README.md": "Refunds take a week.\n", "bin/run": "#!/bin/sh\nold\n", "a/b/c.txt": "c"}
DOCS = {f"pages/{number:04}.md": "x" for number in range(1_001)}
FILES = {"acme/shop": SHOP, "acme/docs": DOCS, "acme/payroll": {"pay.md": "Refunds: Tom"}}
WRITE = {"action": "write", "path": "docs/new.md", "text": "New."}


@pytest.fixture
def github(desk):
    with local_github(FILES) as github:
        desk.restart(github_url=github.url)
        desk.connect(github.token, read=["acme/docs"], write=["acme/shop"])
        yield github


def propose(desk, *changes, repository="acme/shop"):
    return desk.call("propose_change", repository=repository, title="Fix", changes=list(changes))


def test_a_granted_repository_can_be_listed_read_and_searched(desk, github):
    shop = {"repository": "Acme/Shop"}
    assert "a/\nbin/" in desk.call("list_repository", **shop).text
    assert "a week" in desk.call("read_repository_file", path="README.md", **shop).text
    assert "README.md" in desk.call("search_repository", query="refunds", **shop).text
    assert "404" in desk.call("read_repository_file", path="none", **shop).text
    work = desk.prepare("list_repository", **shop)
    assert (work.effect, work.activity.during) == (Effect.READ, "Inspecting the repository…")


def test_a_search_asks_for_the_lines_that_match(desk, github):
    found = desk.call("search_repository", repository="acme/shop", query="refunds")
    assert "README.md:\nRefunds take a week." in found.text


def test_a_listing_that_github_cut_short_says_so(desk, github):
    assert "only the first" not in desk.call("list_repository", repository="acme/docs").text
    listing = desk.call("list_repository", repository="acme/docs", path="pages").text
    assert "only the first 1,000 entries" in listing


def test_a_secondary_rate_limit_is_not_taken_for_a_lack_of_access(desk, github):
    github.failures["/contents"] = 403
    assert "rate limit" not in desk.call("list_repository", repository="acme/shop").text
    github.throttled = True
    result = desk.call("list_repository", repository="acme/shop")
    assert (result.is_error, result.unknown) == (True, False)
    assert "has reached GitHub's rate limit" in result.text


def test_no_name_or_path_reaches_another_repository(desk, github):
    for repository, path in [
        ("acme/payroll", "pay.md"),
        ("acme/shop/../payroll", "pay.md"),
        ("acme/shop", "../../payroll/contents/pay.md"),
    ]:
        assert desk.call("read_repository_file", repository=repository, path=path).is_error
    assert propose(desk, WRITE, repository="acme/docs").is_error
    assert github.requests == []


@pytest.mark.parametrize("query", ["refunds repo:acme/payroll", 'refunds" org:acme "'])
def test_a_qualifier_in_a_search_is_only_a_word(desk, github, query):
    assert "No file" in desk.call("search_repository", repository="acme/shop", query=query).text


def test_a_proposal_is_one_pull_request_that_keeps_modes_and_leaves_main_alone(desk, github):
    edit = {"action": "replace", "path": "bin/run", "old": "old", "text": "new"}
    assert "/pull/1" in propose(desk, WRITE, edit, {"action": "delete", "path": "a/b/c.txt"}).text
    [pull] = github.pulls
    assert pull.files == {
        "README.md": ("100644", SHOP["README.md"]),
        "bin/run": ("100755", "#!/bin/sh\nnew\n"),
        "docs/new.md": ("100644", "New."),
    }
    assert "old" in desk.call("read_repository_file", repository="acme/shop", path="bin/run").text


def test_a_proposal_waits_for_approval_and_shows_its_changes(desk, github):
    work = desk.prepare("propose_change", repository="acme/shop", title="Fix", changes=[WRITE])
    assert (work.effect, work.approval) == (Effect.WRITE, Approval.ALWAYS)
    assert work.summary == "Open a pull request in acme/shop: Fix\n\nwrite docs/new.md\n+ New."


@pytest.mark.parametrize(
    "change",
    [
        WRITE | {"path": ".github/workflows/ci.yml"},
        WRITE | {"path": "bin"},
        {"action": "replace", "path": "README.md", "old": "e"},
        {"action": "delete", "path": "none"},
    ],
)
def test_a_change_that_does_not_fit_writes_nothing(desk, github, change):
    assert propose(desk, change).is_error
    assert not any(request.startswith("POST") for request in github.requests)


@pytest.mark.parametrize(("status", "unknown"), [(422, False), (403, False), (502, True)])
def test_a_failed_pull_request_names_the_branch_it_left(desk, github, status, unknown):
    github.failures["/pulls"] = status
    result = propose(desk, WRITE)
    assert (result.is_error, result.unknown) == (True, unknown)
    assert "branch deskmate/" in result.text
