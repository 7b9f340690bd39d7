"""The results of one thread's jobs, under keys made of all that determines them."""

from dataclasses import dataclass, replace

from mikado.history import History
from mikado.model.jobs import Advice, Assignment, Build, Consultation, Delivery, Job
from worker.hints import Target
from worker.storage.store import Store
from worker.storage.values import job_key
from worker.verifiers.sandbox import SandboxVerifier


@dataclass
class Results:
    store: Store
    history: History
    target: Target
    opened_by: str
    verifier: SandboxVerifier

    def key(self, job: Job) -> str:
        match job:
            case Build():
                return self.verifier.key(job)
            case Assignment():
                task = job.task, job.briefing.node, job.round
                return job_key(self.target.key, self.opened_by, self.history.code(job.base), task)
            case Consultation():  # the graph's text names commits, which differ until pushed
                briefing = replace(job.briefing, graph="")
                return job_key(self.target.key, replace(job, briefing=briefing))

    def delivery(self, job: Assignment) -> Delivery | None:
        return self.store.delivered(self.key(job)).get()

    def advice(self, job: Consultation) -> Advice | None:
        return self.store.advised(self.key(job)).get()
