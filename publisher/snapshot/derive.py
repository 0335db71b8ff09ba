"""The one way to turn a run into its rows. A field is public only if this file names it.

Publishing, verifying, revising, reviewing and studies all call `derive_run`, so they cannot
disagree about a run.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator

from evidence.rosters import Product
from evidence.runs import COUNTED, Run, public_id
from evidence.store.corrections import Corrections
from evidence.times import stamp
from publisher.gates.answer import left_out
from publisher.snapshot.database import Record, as_json
from publisher.snapshot.formats import QUOTES
from scorer.citations import Vendors, cited_sources, is_platform_page, locate_source
from scorer.eligibility import Design
from scorer.mentions import Matcher, positions
from scorer.reading import Mention, Reading, UnresolvedMatch

RunRows = dict[str, list[Record]]
"""One run's rows, by table. There is exactly one in `runs`."""

_PUBLIC_FIELDS = (
    *("category", "platform", "prompt_id", "prompts_version", "model", "outcome"),
    *("surface", "search", "locale", "searched", "citations_complete"),
)


class PreparedRoster:
    """A roster's products, with the lookups that are built once for all its runs."""

    def __init__(self, products: Iterable[Product]) -> None:
        self.products = {product.slug: product for product in products}
        self.matcher = Matcher(self.products.values())
        self.vendors = Vendors(self.products.values())

    def names_any(self, text: str) -> bool:
        return bool(Reading.of(text, self.matcher).mentions)

    def read(self, run: Run) -> Reading:
        return Reading.of(run.answer, self.matcher) if run.outcome in COUNTED else Reading()


def derive_run(
    run: Run,
    roster: PreparedRoster,
    design: Design,
    corrections: Corrections,
    reading: Reading | None = None,
) -> RunRows:
    """It uses no database, clock or network. Pass `reading` if the answer is already read."""
    run = run.following(design.platforms.get(run.platform, {}))
    run_id, reading = public_id(run.id), reading or roster.read(run)
    if not run.locale.startswith("en"):
        reading = reading.without_english_rules()
    exclusion = design.exclusion(run, reading.links)
    overrides = []
    for slug, override in corrections.overrides.get(run_id, {}).items():
        if slug is None:
            exclusion = exclusion or "correction"
        elif slug in roster.products:
            reading = reading.overridden(run.answer, slug, override.span_start, override.span_end)
        else:
            continue
        overrides.append(override._asdict())
    prompted = design.prompted[run.prompt_id] if exclusion != "prompts_version" else []
    rows = _reading_rows(run_id, reading, roster, prompted) | {
        "runs": [_run_row(run, reading, exclusion, design) | {"id": run_id}],
        "citations": [*_citations(run_id, run, reading, roster.vendors)],
        "overrides": overrides,
    }
    if corrections.takes_down(run.answer):
        withhold_text(rows, "takedown")
    elif _setting_withholds(design.answer_text, run, reading):
        withhold_text(rows, "setting")
    return rows


def withhold_text(rows: RunRows, reason: str) -> None:
    rows["runs"][0]["text_withheld"] = reason
    for table, columns in QUOTES.items():
        for row in rows[table]:
            row.update(dict.fromkeys(columns))


def named_in(rows: RunRows, table: str = "mentions") -> list[str]:
    """The slugs of the products in one of a run's tables, in order."""
    return [row["product_slug"] for row in rows[table]]


def answer_hash(answer: str) -> str:
    return hashlib.sha256(answer.encode()).hexdigest()


def _run_row(run: Run, reading: Reading, exclusion: str | None, design: Design) -> Record:
    # The text of a failure can hold a key or an account's name, so only its code is public.
    is_a_code = re.fullmatch(r"\w{1,40}", run.error_code or "none")
    row = {field: getattr(run, field) for field in _PUBLIC_FIELDS} | {
        "answered_at": stamp(run.answered_at),
        "source_id": run.id if run.imported else None,
        "error_code": run.error_code if is_a_code else "other",
        "eligible": exclusion is None,
        "exclusion": exclusion,
        "answer_hash": answer_hash(""),
        **dict.fromkeys(["in_english", "refusal", "refusal_rule", "attributions", "left_out"]),
        **dict.fromkeys(["text_withheld", "answer"]),
    }
    if run.outcome not in COUNTED:
        return row
    refusal, refusal_rule = _refusal(run, reading)
    cited = [*(source.url for source in run.citations), *reading.links]
    return row | {
        "in_english": reading.stances is not None,
        "refusal": refusal,
        "refusal_rule": refusal_rule,
        "attributions": None if reading.attributions is None else len(reading.attributions),
        "left_out": left_out(
            run.answer,
            refused=bool(refusal),
            search=run.search,
            cited=cited,
            site_url=design.site_url,
        ),
        "answer_hash": answer_hash(run.answer),
        "answer": run.answer or None,
    }


def _refusal(run: Run, reading: Reading) -> tuple[str | None, str | None]:
    """The refusal's code and the rule that found it, or two Nones if the run is no refusal."""
    if run.refusal:
        return run.refusal, "imported"
    if reading.refusal:
        return reading.refusal.code, reading.refusal.rule
    return ("policy", "flagged") if run.outcome == "refused" else (None, None)


def _setting_withholds(answer_text: str, run: Run, reading: Reading) -> bool:
    if answer_text == "all" or run.outcome not in COUNTED or not run.answer:
        return False
    # Warnings can be found only in English, so any other answer is assumed to contain one.
    may_warn = reading.stances is None or any(stance.kind != "pick" for stance in reading.stances)
    return answer_text == "none" or may_warn


def _reading_rows(
    run_id: str, reading: Reading, roster: PreparedRoster, prompted: list[str]
) -> RunRows:
    def about(slug: str, **columns: object) -> Record:
        name, was_prompted = roster.products[slug].name, slug in prompted
        return dict(columns, run_id=run_id, product=name, product_slug=slug, prompted=was_prompted)

    def words(found: Mention | UnresolvedMatch, **columns: object) -> Record:
        span = {"span_start": found.start, "span_end": found.end}
        return {"run_id": run_id, **span, "words": found.words, "rule": found.rule, **columns}

    stances = reading.stances or []
    return {
        "mentions": [about(slug, position=n) for slug, n in positions(reading.mentions).items()],
        "spans": [words(mention, product_slug=mention.product) for mention in reading.mentions],
        "unresolved": [
            words(match, candidates=as_json(sorted(match.candidates)))
            for match in reading.unresolved
        ],
        "picks": [
            about(s.product, rule=s.rule, sentence=s.sentence, condition=s.condition)
            for s in stances
            if s.kind == "pick"
        ],
        "negative_mentions": [
            about(s.product, rule=s.rule, sentence=s.sentence) for s in stances if s.kind != "pick"
        ],
    }


def _citations(run_id: str, run: Run, reading: Reading, vendors: Vendors) -> Iterator[Record]:
    third_party = "third_party" if vendors else None
    for place, source in enumerate(cited_sources(run.citations, reading.links), 1):
        page, host, domain = location = locate_source(source)
        vendor = vendors.of(location)
        others = "platform" if is_platform_page(location) else third_party
        yield {
            "run_id": run_id,
            "position": place,
            "url": source.url,
            "title": source.title,
            "page": page,
            "host": host,
            "domain": domain,
            "owner": domain and ("vendor" if vendor else others),
            "vendor_slug": vendor.slug if vendor else None,
        }
