"""Make the calls that this week still owes."""

import asyncio
from itertools import product

from collector.providers.interface import Question
from collector.providers.simulated import Simulated
from evidence.clock import Clock, now
from evidence.runs import Run, mint_id
from evidence.store import Store
from evidence.times import week_of
from evidence.workspace import Workspace

MAX_ATTEMPTS = 3


def collect(workspace: Workspace, store: Store, clock: Clock = now) -> None:
    for key, platform in workspace.settings.platforms.items():
        if platform.provider == "simulated":
            asyncio.run(_collect_platform(workspace, store, key, clock))


async def _collect_platform(workspace: Workspace, store: Store, key: str, clock: Clock) -> None:
    platform = workspace.settings.platforms[key]
    provider = Simulated(workspace, key)
    for category, pack in workspace.packs.items():
        store.freeze(pack)
        for repeat, prompt in product(range(platform.repeats), pack.prompts):
            cell = category, pack.version, prompt.id, key, week_of(clock()), repeat
            for attempt in range(MAX_ATTEMPTS):
                run_id = mint_id(*cell, attempt)
                if (run := store.run(run_id)) is None:
                    reply = await provider.ask(Question(run_id, category, prompt, clock()))
                    run = Run(
                        id=run_id,
                        category=category,
                        platform=key,
                        prompts_version=pack.version,
                        prompt_id=prompt.id,
                        prompt=prompt.text,
                        answered_at=clock(),
                        provider=platform.provider,
                        surface=platform.surface,
                        search=platform.search,
                        locale=platform.locale,
                        **vars(reply),
                    )
                    store.add(run)
                if run.outcome != "error":
                    break
