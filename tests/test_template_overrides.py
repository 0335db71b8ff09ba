"""A template that a workspace copied from any release must still render under this one.

Each archive holds one release's templates, and is never made again:

    git archive <release> site_templates | xz > tests/releases/templates/<release>.tar.xz
"""

import shutil
import tarfile
from pathlib import Path

import audit_samples
import pytest
from conftest import PACK, Space, full_cohort, run_row
from test_serving import serving
from test_study import begin, filled, import_sheet

from auditor.report.writing import write_reports
from evidence.settings import Site

ARCHIVES = sorted((Path(__file__).parent / "releases/templates").glob("*.tar.xz"))
# These belong to the audit, a study and `serve`. Building the site does not render them.
NOT_IN_THE_SITE = ("audit/", "study.html", "_correction_form.html")
MARK = "copied from a release"


def templates_in(archive):
    """The text of each template and asset, by its name in site_templates/."""
    with tarfile.open(archive) as tar:
        return {
            member.name.removeprefix("site_templates/"): tar.extractfile(member).read().decode()
            for member in tar
            if member.isfile() and not member.name.endswith(".py")
        }


RELEASES = {path.name.removesuffix(".tar.xz"): templates_in(path) for path in ARCHIVES}


def override(space, templates):
    """The mark shows that a page came from the override, and not from today's template."""
    for name, text in templates.items():
        space.write(f"site_templates/{name}", text.replace("</h1>", f"</h1><!--{MARK}-->"))


def rebuild_site(space):
    """No figure has changed, so this makes no snapshot. It renders the site and checks links."""
    assert "only its site was rebuilt" in space("publish", "--as-of", "2026-08-24").stdout


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """A workspace with something for each part of each page to show."""
    space = Space.small(tmp_path_factory.mktemp("published"))
    space.add_platform("birch", more="repeats = 2")
    space.configure("[overall]\naster = 1\nbirch = 1")
    space.configure('[categories.desk]\nname = "Help desks"\nroster = "v1"\nprompts = "v1"')
    space.write("rosters/desk/v1.csv", space.read("rosters/crm/v1.csv"))
    space.write("prompt_packs/desk/v1.csv", PACK)
    prompts = "".join(f"q{n},Which CRM suits team {n}?,discovery\n" for n in range(1, 6))
    space.write("prompt_packs/crm/v1.csv", f"id,text,intent\n{prompts}q6,Is Quorva good?,\n")
    space.write("pages/about.md", "# About\n\nWho we are.")
    space.write("notes/crm.md", "A busy market.")
    cited = {"citations": ["https://reviews.example/crm"], "model": "m1"}
    for day, answer in {
        "2026-07-13": "Brixly, then Zolto CRM.",
        "2026-08-24": "Go with Quorva. Brix is an alternative.",
    }.items():
        space.load(
            full_cohort(answer, tag=day, answered_at=day, **cited)
            + full_cohort("Quorva or Nimbo Desk.", day, platform="birch", answered_at=day, **cited)
            + [run_row(f"branded-{day}", prompt_id="q6", answered_at=day, **cited)]
            + [run_row(f"uncited-{day}", answered_at=day)]
        )
        space.publish(as_of=day)
    claim = ["--snapshot", "2026-08-24", "--category", "crm", "--product", "Brixly"]
    reference = space("corrections", "file", *claim, "--message", "We are Brix.").stdout.strip()
    decision = ["--reviewer", "The editor", "--reason", "Brix is Brixly."]
    space("corrections", "accept", reference, "--alias", "Brix", *decision)
    return space


@pytest.fixture
def space(published, tmp_path):
    return Space(shutil.copytree(published.root, tmp_path / "workspace", symlinks=True))


@pytest.mark.parametrize("release", RELEASES)
def test_all_of_a_releases_templates_publish_together(space, release):
    override(space, RELEASES[release])
    assert space.publish(as_of="2026-08-25")["outcome"] == "promoted"
    for address, expected in {
        "": "Real movers",
        "categories/crm/": "A busy market.",
        "categories/crm/aster/": 'class="spark"',
        "categories/crm/overall/": "Weights",
        "categories/desk/aster/": "Withheld.",
        "products/quorva/": "<polyline",
        "brands/zolto/": "Zolto Lite",
        "sources/crm/": "reviews.example",
        "prompts/crm/q1/aster/": "<mark",
        "corrections/": "Brix is Brixly.",
        "snapshots/2026-08-24/crm/aster/": "Superseded",
    }.items():
        assert MARK in space.page(address) and expected in space.page(address), address


@pytest.mark.parametrize(
    ("release", "name"),
    [
        (release, name)
        for release, templates in RELEASES.items()
        for name in templates
        if not name.startswith(NOT_IN_THE_SITE)
    ],
)
def test_one_released_template_renders_among_todays(space, release, name):
    assert (Path(__file__).parents[1] / "site_templates" / name).is_file()
    override(space, {name: RELEASES[release][name]})
    rebuild_site(space)


@pytest.mark.parametrize("release", RELEASES)
def test_a_released_correction_form_is_served(space, release):
    override(space, RELEASES[release])
    rebuild_site(space)
    [(reference,)] = space.query(
        "SELECT reference FROM corrections", file="public/downloads/corrections.db"
    )
    with serving(space) as client:
        page = client.get(f"/corrections/?reference={reference}").text
    assert "What is wrong?" in page and f'<span id="reference">{reference}</span>' in page


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("audit", [audit_samples.sample, audit_samples.verify])
def test_a_released_audit_report_renders(tmp_path, release, audit):
    override(Space(tmp_path), RELEASES[release])
    site = Site(title="An index", base_url="https://index.example")
    write_reports(audit(), tmp_path, tmp_path, site)
    assert MARK in Space(tmp_path).read("report.html")


@pytest.mark.parametrize("release", RELEASES)
def test_a_released_study_report_renders(tmp_path, release):
    space = Space.small(tmp_path)
    override(space, RELEASES[release])
    begin(space)
    import_sheet(space, filled(space))
    space("study", "report", "s.toml")
    assert MARK in space.read("reports/crm-stability/report.html")


def test_an_override_can_write_a_whole_answer_as_json(live):
    live.write("site_templates/prompt.html", "<pre data-quoted>{{ answers | tojson }}</pre>")
    live("publish", "--site-only")
    assert '"product_slug": "quorva"' in live.page("prompts/crm/q1/aster/")
