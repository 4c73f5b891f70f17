"""A lane is one current import's stream of clips to one account, under that import's plan."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from pydantic import TypeAdapter
from sqlalchemy import select

from video_pipeline.db import tables
from video_pipeline.db.database import Transaction
from video_pipeline.plan.model import Budget, Fallback, Plan, ProviderOptions
from video_pipeline.providers.registry import why_unavailable
from video_pipeline.queue.catalogs import IS_CURRENT, plan_of
from video_pipeline.queue.records import Attempt
from video_pipeline.queue.states import Role

_FALLBACKS = TypeAdapter(dict[str, list[Fallback]])
_imports = tables.catalog_import.c
_has_pending_terms = select(tables.pending_terms).filter_by(import_id=_imports.id).exists()
_CURRENT = (
    select(
        *_imports["id", "catalog", "role", "accounts", "fallbacks"],
        _has_pending_terms.label("has_pending_terms"),
    )
    .where(IS_CURRENT)
    .order_by(_imports.catalog, _imports.id)
)


@dataclass(frozen=True, slots=True)
class Lane:
    catalog: str
    provider: str
    account: str
    import_id: int
    role: Role
    after_import_id: int
    """For a trial or a preparation, the current import before it, whose clips have their own lanes. Otherwise 0."""
    plan: Plan
    has_pending_terms: bool
    fallbacks: Mapping[str, list[Fallback]]
    """By template."""

    @property
    def options(self) -> ProviderOptions:
        return self.plan.options_for(self.provider)

    def may_use(self, provider: str) -> bool:
        """As its own, or as a fallback."""
        own = (template for template in self.plan.templates.values() if template.provider == self.provider)
        return provider == self.provider or any(
            each.provider == provider for template in own for each in template.fallback
        )


class Lanes:
    """The lanes as of the last `refresh`. An import's plan never changes, so each is read once."""

    def __init__(self, tx: Transaction | None = None) -> None:
        self.all: list[Lane] = []
        self._every: list[Lane] = []
        self._plans: dict[int, Plan] = {}
        self._adapter_problems: dict[str, str | None] = {}
        if tx:
            self.refresh(tx)

    def refresh(self, tx: Transaction) -> None:
        self._every, latest = [], dict[str, int]()
        currents = tx.execute(_CURRENT).all()
        in_force_ids = {each.catalog: each.id for each in currents if each.role == Role.IN_FORCE}
        for current in currents:
            newest_id = max(current.id, in_force_ids.get(current.catalog, 0))
            of_import = partial(
                Lane,
                catalog=current.catalog,
                import_id=current.id,
                role=current.role,
                after_import_id=0 if current.role == Role.IN_FORCE else latest.get(current.catalog, 0),
                plan=_with_budget_of(self._plan(tx, current.id), self._plan(tx, newest_id)),
                has_pending_terms=current.has_pending_terms,
                fallbacks=_FALLBACKS.validate_python(current.fallbacks or {}),
            )
            self._every += (of_import(provider=name, account=account) for name, account in current.accounts.items())
            latest[current.catalog] = current.id
        # An earlier preparation's clips travel in the lanes of the import in force, where that has one.
        in_force = {(lane.catalog, lane.provider): lane.import_id for lane in self._every if lane.role == Role.IN_FORCE}
        self.all = [lane for lane in self._every if lane.import_id >= in_force.get((lane.catalog, lane.provider), 0)]

    def beside(self, lane: Lane, provider: str) -> Lane:
        """The same import's lane to another provider."""
        return next(each for each in self._every if (each.import_id, each.provider) == (lane.import_id, provider))

    @property
    def workable(self) -> list[Lane]:
        return [lane for lane in self.all if not self.adapter_problem(lane.provider)]

    def adapter_problem(self, provider: str) -> str | None:
        if provider not in self._adapter_problems:
            self._adapter_problems[provider] = why_unavailable(provider)
        return self._adapter_problems[provider]

    @property
    def unavailable_providers(self) -> list[str]:
        """Of those that have been asked about."""
        return [provider for provider, problem in self._adapter_problems.items() if problem]

    def options_for(self, tx: Transaction, attempt: Attempt) -> ProviderOptions:
        """Today's options if they still name the account that was sent to, else those of the time."""
        for lane in self.all:
            if (lane.catalog, lane.account) == (
                attempt.catalog,
                attempt.account,
            ) and lane.import_id > attempt.import_id:
                return lane.options
        return self._plan(tx, attempt.import_id).options_for(attempt.provider)

    def _plan(self, tx: Transaction, import_id: int) -> Plan:
        if import_id not in self._plans:
            self._plans[import_id] = plan_of(tx.execute(select(tables.catalog_import).filter_by(id=import_id)).one())
        return self._plans[import_id]


def _with_budget_of(plan: Plan, newest: Plan) -> Plan:
    """A preparation outlasts later imports, and must obey a budget that one of them has lowered."""
    return plan if newest is plan or newest.budget == Budget() else plan.model_copy(update={"budget": newest.budget})
