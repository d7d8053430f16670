"""What the results say of a case's device and runtime."""

from dataclasses import dataclass
from functools import cached_property

from urcts.results.model import Case, Device, Failure, Results, Runtime, Statement


@dataclass
class Origin:
    results: Results
    case: Case

    @cached_property
    def device(self) -> Device | None:
        return next((device for device in self.results.devices if device.slug == self.case.device), None)

    @cached_property
    def runtime(self) -> Runtime | None:
        wanted = self.device.runtime if self.device else None
        return next((runtime for runtime in self.results.runtimes if runtime.id == wanted), None)

    @cached_property
    def lists_adapters(self) -> bool:
        """The header is older than 2025.3: `urPlatformGet` takes a list, and backends have other names."""
        statements = self.runtime.statements if self.runtime else []
        return any(statement.key == "urPlatformGet/parameter/phAdapters" for statement in statements)

    @property
    def is_from_windows(self) -> bool:
        return self.device is not None and self.device.system == "windows"

    @property
    def script(self) -> str:
        """The name of the file that compiles and runs the program."""
        return "repro.cmd" if self.is_from_windows else "repro.sh"

    @property
    def command(self) -> str:
        return self.script if self.is_from_windows else f"sh {self.script}"

    @property
    def codes(self) -> set[str]:
        """The result codes that the header lists; none if the results do not say."""
        return {code for codes in self.runtime.codes.values() for code in codes} if self.runtime else set()

    def statements(self, failure: Failure) -> list[str]:
        """What the spec says; first what has the most of the names that the failure is about."""
        index = next(at for at, each in enumerate(self.case.failures) if each is failure)
        about = next((step.get("about") for step in self.case.trace if step.get("index") == index), None)
        names = about if isinstance(about, list) else []

        def rank(statement: Statement) -> tuple[int, bool, bool]:
            shared = sum(str(name) in statement.text for name in names)
            return -shared, statement.kind in ("parameter", "brief"), not statement.text.startswith("Returns")

        return [statement.text for statement in sorted(self.case.statements, key=rank)]

    def unsteadiness(self) -> str:
        how = "only after other cases" if self.case.stability == "order_dependent" else "only on some runs"
        return f"The case failed {how}, so the program may exit 0 with the bug still there."

    def facts(self) -> list[tuple[str, str]]:
        """Labels, and raw text."""
        case, device, runtime = self.case, self.device, self.runtime
        facts = [("Case", case.id), ("Adapter", device.adapter if device else case.backend)]
        if device:
            stand_in = " (a stand-in driver, not hardware)" if device.emulated else ""
            facts.append(("Device", f"{device.name}, on {device.platform}{stand_in}"))
            facts.append(("Driver", device.driver))
            if self.is_from_windows:
                facts.append(("System", "Windows" + f", under {device.under}" * bool(device.under)))
        if runtime:
            facts.append(("Runtime", f"UR {runtime.description}"))
        return [*facts, ("Layers", ", ".join(case.layers) or "none")]
