"""A method or function for each command. Do not edit; scripts/refresh_reference.py writes it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from . import _options
from ._options import Number, PathName, Points, Settings, Time, Values
from ._program import find_program, launch
from ._result import Result
from ._traces import OtherTrace, Traces, answer

VERSION = "0.1.0"


class Trace(Traces):
    """One or more traces, with a method for each analysis. `rankscope.open` makes it."""

    def report(
        self,
        *,
        gains: bool = False,
        html: PathName | None = None,
        table: str | None = None,
        limit: int | None = None,
        ranks: int | str | Iterable[int] | None = None,
        from_: Time | None = None,
        to: Time | None = None,
        phase: str | None = None,
        iteration: str | None = None,
        function: str | None = None,
        site: str | None = None,
        tag: int | None = None,
        min_bytes: int | None = None,
        max_bytes: int | None = None,
        job: int | None = None,
        column: Settings | None = None,
        unit: Values | None = None,
        decimal: str | None = None,
        dates: str | None = None,
    ) -> Result:
        """Where the time went, and what to look at next.

        Args:
            gains: Predict by replay what fixing each top finding would gain.
            html: Also write the report as one page with pictures.
            table: Only this table; CSV gives the first by default.
            limit: At most N rows a table, or all for 0; text shows 20 by default.
            ranks: Only these ranks, such as 0-3,7.
            from_: Only from this time after the first event, such as 1.5s.
            to: Only up to this time.
            phase: Only this phase or region, or some of its visits: solve/halo, iteration:10-20.
            iteration: The loop whose trips are the iterations: its number in profile, or a function or
                FILE:LINE that calls MPI in it.
            function: Only calls of this function, or made in it.
            site: Only calls made in this file, or on this line, such as halo.c:88.
            tag: Only messages with this tag, and their calls.
            min_bytes: Only operations of at least this size, and their calls.
            max_bytes: Only operations of at most this size, and their calls.
            job: Which MPI job to read, if the trace holds several.
            column: In a table, the column with that role, such as rank=owner, rank=none or ignore=notes; one
                or several.
            unit: In a table, the unit of times that have none, such as ms, or solve=ms for one column; one or
                several.
            decimal: In a table, the decimal mark: point or comma.
            dates: In a table, the order of dates such as 01/02/2024: dmy or mdy.
        """
        return self._analyse(
            "report",
            (),
            [
                *_options.flag("gains", gains),
                *_options.single("html", html),
                *_options.single("table", table),
                *_options.single("limit", limit),
                *_options.ranks("ranks", ranks),
                *_options.time("from", from_),
                *_options.time("to", to),
                *_options.single("phase", phase),
                *_options.single("iteration", iteration),
                *_options.single("function", function),
                *_options.single("site", site),
                *_options.single("tag", tag),
                *_options.single("min-bytes", min_bytes),
                *_options.single("max-bytes", max_bytes),
                *_options.single("job", job),
                *_options.settings("column", column),
                *_options.repeated("unit", unit),
                *_options.single("decimal", decimal),
                *_options.single("dates", dates),
            ],
        )

    def info(
        self,
        *,
        table: str | None = None,
        limit: int | None = None,
        ranks: int | str | Iterable[int] | None = None,
        from_: Time | None = None,
        to: Time | None = None,
        phase: str | None = None,
        iteration: str | None = None,
        function: str | None = None,
        site: str | None = None,
        tag: int | None = None,
        min_bytes: int | None = None,
        max_bytes: int | None = None,
        job: int | None = None,
        column: Settings | None = None,
        unit: Values | None = None,
        decimal: str | None = None,
        dates: str | None = None,
    ) -> Result:
        """What the trace holds, and whether it is whole.

        Args:
            table: Only this table; CSV gives the first by default.
            limit: At most N rows a table, or all for 0; text shows 20 by default.
            ranks: Only these ranks, such as 0-3,7.
            from_: Only from this time after the first event, such as 1.5s.
            to: Only up to this time.
            phase: Only this phase or region, or some of its visits: solve/halo, iteration:10-20.
            iteration: The loop whose trips are the iterations: its number in profile, or a function or
                FILE:LINE that calls MPI in it.
            function: Only calls of this function, or made in it.
            site: Only calls made in this file, or on this line, such as halo.c:88.
            tag: Only messages with this tag, and their calls.
            min_bytes: Only operations of at least this size, and their calls.
            max_bytes: Only operations of at most this size, and their calls.
            job: Which MPI job to read, if the trace holds several.
            column: In a table, the column with that role, such as rank=owner, rank=none or ignore=notes; one
                or several.
            unit: In a table, the unit of times that have none, such as ms, or solve=ms for one column; one or
                several.
            decimal: In a table, the decimal mark: point or comma.
            dates: In a table, the order of dates such as 01/02/2024: dmy or mdy.
        """
        return self._analyse(
            "info",
            (),
            [
                *_options.single("table", table),
                *_options.single("limit", limit),
                *_options.ranks("ranks", ranks),
                *_options.time("from", from_),
                *_options.time("to", to),
                *_options.single("phase", phase),
                *_options.single("iteration", iteration),
                *_options.single("function", function),
                *_options.single("site", site),
                *_options.single("tag", tag),
                *_options.single("min-bytes", min_bytes),
                *_options.single("max-bytes", max_bytes),
                *_options.single("job", job),
                *_options.settings("column", column),
                *_options.repeated("unit", unit),
                *_options.single("decimal", decimal),
                *_options.single("dates", dates),
            ],
        )

    def events(
        self,
        *,
        io: bool = False,
        table: str | None = None,
        limit: int | None = None,
        ranks: int | str | Iterable[int] | None = None,
        from_: Time | None = None,
        to: Time | None = None,
        phase: str | None = None,
        iteration: str | None = None,
        function: str | None = None,
        site: str | None = None,
        tag: int | None = None,
        min_bytes: int | None = None,
        max_bytes: int | None = None,
        job: int | None = None,
        column: Settings | None = None,
        unit: Values | None = None,
        decimal: str | None = None,
        dates: str | None = None,
    ) -> Result:
        """Every call in order of time, with its arguments and site.

        Args:
            io: Also list POSIX and stdio calls on files.
            table: Only this table; CSV gives the first by default.
            limit: At most N rows a table, or all for 0; text shows 20 by default.
            ranks: Only these ranks, such as 0-3,7.
            from_: Only from this time after the first event, such as 1.5s.
            to: Only up to this time.
            phase: Only this phase or region, or some of its visits: solve/halo, iteration:10-20.
            iteration: The loop whose trips are the iterations: its number in profile, or a function or
                FILE:LINE that calls MPI in it.
            function: Only calls of this function, or made in it.
            site: Only calls made in this file, or on this line, such as halo.c:88.
            tag: Only messages with this tag, and their calls.
            min_bytes: Only operations of at least this size, and their calls.
            max_bytes: Only operations of at most this size, and their calls.
            job: Which MPI job to read, if the trace holds several.
            column: In a table, the column with that role, such as rank=owner, rank=none or ignore=notes; one
                or several.
            unit: In a table, the unit of times that have none, such as ms, or solve=ms for one column; one or
                several.
            decimal: In a table, the decimal mark: point or comma.
            dates: In a table, the order of dates such as 01/02/2024: dmy or mdy.
        """
        return self._analyse(
            "events",
            (),
            [
                *_options.flag("io", io),
                *_options.single("table", table),
                *_options.single("limit", limit),
                *_options.ranks("ranks", ranks),
                *_options.time("from", from_),
                *_options.time("to", to),
                *_options.single("phase", phase),
                *_options.single("iteration", iteration),
                *_options.single("function", function),
                *_options.single("site", site),
                *_options.single("tag", tag),
                *_options.single("min-bytes", min_bytes),
                *_options.single("max-bytes", max_bytes),
                *_options.single("job", job),
                *_options.settings("column", column),
                *_options.repeated("unit", unit),
                *_options.single("decimal", decimal),
                *_options.single("dates", dates),
            ],
        )

    def profile(
        self,
        *,
        table: str | None = None,
        limit: int | None = None,
        ranks: int | str | Iterable[int] | None = None,
        from_: Time | None = None,
        to: Time | None = None,
        phase: str | None = None,
        iteration: str | None = None,
        function: str | None = None,
        site: str | None = None,
        tag: int | None = None,
        min_bytes: int | None = None,
        max_bytes: int | None = None,
        job: int | None = None,
        column: Settings | None = None,
        unit: Values | None = None,
        decimal: str | None = None,
        dates: str | None = None,
    ) -> Result:
        """Time by function, call site, call path, phase and iteration.

        Args:
            table: Only this table; CSV gives the first by default.
            limit: At most N rows a table, or all for 0; text shows 20 by default.
            ranks: Only these ranks, such as 0-3,7.
            from_: Only from this time after the first event, such as 1.5s.
            to: Only up to this time.
            phase: Only this phase or region, or some of its visits: solve/halo, iteration:10-20.
            iteration: The loop whose trips are the iterations: its number in profile, or a function or
                FILE:LINE that calls MPI in it.
            function: Only calls of this function, or made in it.
            site: Only calls made in this file, or on this line, such as halo.c:88.
            tag: Only messages with this tag, and their calls.
            min_bytes: Only operations of at least this size, and their calls.
            max_bytes: Only operations of at most this size, and their calls.
            job: Which MPI job to read, if the trace holds several.
            column: In a table, the column with that role, such as rank=owner, rank=none or ignore=notes; one
                or several.
            unit: In a table, the unit of times that have none, such as ms, or solve=ms for one column; one or
                several.
            decimal: In a table, the decimal mark: point or comma.
            dates: In a table, the order of dates such as 01/02/2024: dmy or mdy.
        """
        return self._analyse(
            "profile",
            (),
            [
                *_options.single("table", table),
                *_options.single("limit", limit),
                *_options.ranks("ranks", ranks),
                *_options.time("from", from_),
                *_options.time("to", to),
                *_options.single("phase", phase),
                *_options.single("iteration", iteration),
                *_options.single("function", function),
                *_options.single("site", site),
                *_options.single("tag", tag),
                *_options.single("min-bytes", min_bytes),
                *_options.single("max-bytes", max_bytes),
                *_options.single("job", job),
                *_options.settings("column", column),
                *_options.repeated("unit", unit),
                *_options.single("decimal", decimal),
                *_options.single("dates", dates),
            ],
        )

    def messages(
        self,
        *,
        each: bool = False,
        table: str | None = None,
        limit: int | None = None,
        ranks: int | str | Iterable[int] | None = None,
        from_: Time | None = None,
        to: Time | None = None,
        phase: str | None = None,
        iteration: str | None = None,
        function: str | None = None,
        site: str | None = None,
        tag: int | None = None,
        min_bytes: int | None = None,
        max_bytes: int | None = None,
        job: int | None = None,
        column: Settings | None = None,
        unit: Values | None = None,
        decimal: str | None = None,
        dates: str | None = None,
    ) -> Result:
        """Who sent how much to whom.

        Args:
            each: List each message too.
            table: Only this table; CSV gives the first by default.
            limit: At most N rows a table, or all for 0; text shows 20 by default.
            ranks: Only these ranks, such as 0-3,7.
            from_: Only from this time after the first event, such as 1.5s.
            to: Only up to this time.
            phase: Only this phase or region, or some of its visits: solve/halo, iteration:10-20.
            iteration: The loop whose trips are the iterations: its number in profile, or a function or
                FILE:LINE that calls MPI in it.
            function: Only calls of this function, or made in it.
            site: Only calls made in this file, or on this line, such as halo.c:88.
            tag: Only messages with this tag, and their calls.
            min_bytes: Only operations of at least this size, and their calls.
            max_bytes: Only operations of at most this size, and their calls.
            job: Which MPI job to read, if the trace holds several.
            column: In a table, the column with that role, such as rank=owner, rank=none or ignore=notes; one
                or several.
            unit: In a table, the unit of times that have none, such as ms, or solve=ms for one column; one or
                several.
            decimal: In a table, the decimal mark: point or comma.
            dates: In a table, the order of dates such as 01/02/2024: dmy or mdy.
        """
        return self._analyse(
            "messages",
            (),
            [
                *_options.flag("each", each),
                *_options.single("table", table),
                *_options.single("limit", limit),
                *_options.ranks("ranks", ranks),
                *_options.time("from", from_),
                *_options.time("to", to),
                *_options.single("phase", phase),
                *_options.single("iteration", iteration),
                *_options.single("function", function),
                *_options.single("site", site),
                *_options.single("tag", tag),
                *_options.single("min-bytes", min_bytes),
                *_options.single("max-bytes", max_bytes),
                *_options.single("job", job),
                *_options.settings("column", column),
                *_options.repeated("unit", unit),
                *_options.single("decimal", decimal),
                *_options.single("dates", dates),
            ],
        )

    def patterns(
        self,
        *,
        file: Values | None = None,
        only: Values | None = None,
        expect: Values | None = None,
        each: bool = False,
        gap: int | None = None,
        list: bool = False,
        show: str | None = None,
        table: str | None = None,
        limit: int | None = None,
        ranks: int | str | Iterable[int] | None = None,
        from_: Time | None = None,
        to: Time | None = None,
        phase: str | None = None,
        iteration: str | None = None,
        function: str | None = None,
        site: str | None = None,
        tag: int | None = None,
        min_bytes: int | None = None,
        max_bytes: int | None = None,
        job: int | None = None,
        column: Settings | None = None,
        unit: Values | None = None,
        decimal: str | None = None,
        dates: str | None = None,
    ) -> Result:
        """The run as known patterns of communication, and where one broke.

        Args:
            file: Add your own patterns; one or several.
            only: Search for this pattern alone; one or several.
            expect: Exit with 1 if it is broken or absent; with --phase, from any visit; one or several.
            each: List each instance, with no folding.
            gap: How many unrelated events a rank may have within an instance; 8 by default.
            list: List the patterns that are known; needs no trace.
            show: Show a pattern's text and reference graph; needs no trace.
            table: Only this table; CSV gives the first by default.
            limit: At most N rows a table, or all for 0; text shows 20 by default.
            ranks: Only these ranks, such as 0-3,7.
            from_: Only from this time after the first event, such as 1.5s.
            to: Only up to this time.
            phase: Only this phase or region, or some of its visits: solve/halo, iteration:10-20.
            iteration: The loop whose trips are the iterations: its number in profile, or a function or
                FILE:LINE that calls MPI in it.
            function: Only calls of this function, or made in it.
            site: Only calls made in this file, or on this line, such as halo.c:88.
            tag: Only messages with this tag, and their calls.
            min_bytes: Only operations of at least this size, and their calls.
            max_bytes: Only operations of at most this size, and their calls.
            job: Which MPI job to read, if the trace holds several.
            column: In a table, the column with that role, such as rank=owner, rank=none or ignore=notes; one
                or several.
            unit: In a table, the unit of times that have none, such as ms, or solve=ms for one column; one or
                several.
            decimal: In a table, the decimal mark: point or comma.
            dates: In a table, the order of dates such as 01/02/2024: dmy or mdy.
        """
        return self._analyse(
            "patterns",
            (),
            [
                *_options.repeated("file", file),
                *_options.repeated("only", only),
                *_options.repeated("expect", expect),
                *_options.flag("each", each),
                *_options.single("gap", gap),
                *_options.flag("list", list),
                *_options.single("show", show),
                *_options.single("table", table),
                *_options.single("limit", limit),
                *_options.ranks("ranks", ranks),
                *_options.time("from", from_),
                *_options.time("to", to),
                *_options.single("phase", phase),
                *_options.single("iteration", iteration),
                *_options.single("function", function),
                *_options.single("site", site),
                *_options.single("tag", tag),
                *_options.single("min-bytes", min_bytes),
                *_options.single("max-bytes", max_bytes),
                *_options.single("job", job),
                *_options.settings("column", column),
                *_options.repeated("unit", unit),
                *_options.single("decimal", decimal),
                *_options.single("dates", dates),
            ],
        )

    def waits(
        self,
        *,
        table: str | None = None,
        limit: int | None = None,
        ranks: int | str | Iterable[int] | None = None,
        from_: Time | None = None,
        to: Time | None = None,
        phase: str | None = None,
        iteration: str | None = None,
        function: str | None = None,
        site: str | None = None,
        tag: int | None = None,
        min_bytes: int | None = None,
        max_bytes: int | None = None,
        job: int | None = None,
        column: Settings | None = None,
        unit: Values | None = None,
        decimal: str | None = None,
        dates: str | None = None,
    ) -> Result:
        """Time lost waiting for other ranks, by kind, rank and site.

        Args:
            table: Only this table; CSV gives the first by default.
            limit: At most N rows a table, or all for 0; text shows 20 by default.
            ranks: Only these ranks, such as 0-3,7.
            from_: Only from this time after the first event, such as 1.5s.
            to: Only up to this time.
            phase: Only this phase or region, or some of its visits: solve/halo, iteration:10-20.
            iteration: The loop whose trips are the iterations: its number in profile, or a function or
                FILE:LINE that calls MPI in it.
            function: Only calls of this function, or made in it.
            site: Only calls made in this file, or on this line, such as halo.c:88.
            tag: Only messages with this tag, and their calls.
            min_bytes: Only operations of at least this size, and their calls.
            max_bytes: Only operations of at most this size, and their calls.
            job: Which MPI job to read, if the trace holds several.
            column: In a table, the column with that role, such as rank=owner, rank=none or ignore=notes; one
                or several.
            unit: In a table, the unit of times that have none, such as ms, or solve=ms for one column; one or
                several.
            decimal: In a table, the decimal mark: point or comma.
            dates: In a table, the order of dates such as 01/02/2024: dmy or mdy.
        """
        return self._analyse(
            "waits",
            (),
            [
                *_options.single("table", table),
                *_options.single("limit", limit),
                *_options.ranks("ranks", ranks),
                *_options.time("from", from_),
                *_options.time("to", to),
                *_options.single("phase", phase),
                *_options.single("iteration", iteration),
                *_options.single("function", function),
                *_options.single("site", site),
                *_options.single("tag", tag),
                *_options.single("min-bytes", min_bytes),
                *_options.single("max-bytes", max_bytes),
                *_options.single("job", job),
                *_options.settings("column", column),
                *_options.repeated("unit", unit),
                *_options.single("decimal", decimal),
                *_options.single("dates", dates),
            ],
        )

    def causes(
        self,
        *,
        table: str | None = None,
        limit: int | None = None,
        ranks: int | str | Iterable[int] | None = None,
        from_: Time | None = None,
        to: Time | None = None,
        phase: str | None = None,
        iteration: str | None = None,
        function: str | None = None,
        site: str | None = None,
        tag: int | None = None,
        min_bytes: int | None = None,
        max_bytes: int | None = None,
        job: int | None = None,
        column: Settings | None = None,
        unit: Values | None = None,
        decimal: str | None = None,
        dates: str | None = None,
    ) -> Result:
        """Which rank and line cost the others their waiting; the critical path.

        Args:
            table: Only this table; CSV gives the first by default.
            limit: At most N rows a table, or all for 0; text shows 20 by default.
            ranks: Only these ranks, such as 0-3,7.
            from_: Only from this time after the first event, such as 1.5s.
            to: Only up to this time.
            phase: Only this phase or region, or some of its visits: solve/halo, iteration:10-20.
            iteration: The loop whose trips are the iterations: its number in profile, or a function or
                FILE:LINE that calls MPI in it.
            function: Only calls of this function, or made in it.
            site: Only calls made in this file, or on this line, such as halo.c:88.
            tag: Only messages with this tag, and their calls.
            min_bytes: Only operations of at least this size, and their calls.
            max_bytes: Only operations of at most this size, and their calls.
            job: Which MPI job to read, if the trace holds several.
            column: In a table, the column with that role, such as rank=owner, rank=none or ignore=notes; one
                or several.
            unit: In a table, the unit of times that have none, such as ms, or solve=ms for one column; one or
                several.
            decimal: In a table, the decimal mark: point or comma.
            dates: In a table, the order of dates such as 01/02/2024: dmy or mdy.
        """
        return self._analyse(
            "causes",
            (),
            [
                *_options.single("table", table),
                *_options.single("limit", limit),
                *_options.ranks("ranks", ranks),
                *_options.time("from", from_),
                *_options.time("to", to),
                *_options.single("phase", phase),
                *_options.single("iteration", iteration),
                *_options.single("function", function),
                *_options.single("site", site),
                *_options.single("tag", tag),
                *_options.single("min-bytes", min_bytes),
                *_options.single("max-bytes", max_bytes),
                *_options.single("job", job),
                *_options.settings("column", column),
                *_options.repeated("unit", unit),
                *_options.single("decimal", decimal),
                *_options.single("dates", dates),
            ],
        )

    def efficiency(
        self,
        *others: OtherTrace,
        table: str | None = None,
        limit: int | None = None,
        ranks: int | str | Iterable[int] | None = None,
        from_: Time | None = None,
        to: Time | None = None,
        phase: str | None = None,
        iteration: str | None = None,
        function: str | None = None,
        site: str | None = None,
        tag: int | None = None,
        min_bytes: int | None = None,
        max_bytes: int | None = None,
        job: int | None = None,
        column: Settings | None = None,
        unit: Values | None = None,
        decimal: str | None = None,
        dates: str | None = None,
    ) -> Result:
        """Parallel efficiency and its factors, of one run or several side by side.

        Args:
            others: More traces, as paths or opened.
            table: Only this table; CSV gives the first by default.
            limit: At most N rows a table, or all for 0; text shows 20 by default.
            ranks: Only these ranks, such as 0-3,7.
            from_: Only from this time after the first event, such as 1.5s.
            to: Only up to this time.
            phase: Only this phase or region, or some of its visits: solve/halo, iteration:10-20.
            iteration: The loop whose trips are the iterations: its number in profile, or a function or
                FILE:LINE that calls MPI in it.
            function: Only calls of this function, or made in it.
            site: Only calls made in this file, or on this line, such as halo.c:88.
            tag: Only messages with this tag, and their calls.
            min_bytes: Only operations of at least this size, and their calls.
            max_bytes: Only operations of at most this size, and their calls.
            job: Which MPI job to read, if the trace holds several.
            column: In a table, the column with that role, such as rank=owner, rank=none or ignore=notes; one
                or several.
            unit: In a table, the unit of times that have none, such as ms, or solve=ms for one column; one or
                several.
            decimal: In a table, the decimal mark: point or comma.
            dates: In a table, the order of dates such as 01/02/2024: dmy or mdy.
        """
        return self._analyse(
            "efficiency",
            others,
            [
                *_options.single("table", table),
                *_options.single("limit", limit),
                *_options.ranks("ranks", ranks),
                *_options.time("from", from_),
                *_options.time("to", to),
                *_options.single("phase", phase),
                *_options.single("iteration", iteration),
                *_options.single("function", function),
                *_options.single("site", site),
                *_options.single("tag", tag),
                *_options.single("min-bytes", min_bytes),
                *_options.single("max-bytes", max_bytes),
                *_options.single("job", job),
                *_options.settings("column", column),
                *_options.repeated("unit", unit),
                *_options.single("decimal", decimal),
                *_options.single("dates", dates),
            ],
        )

    def diff(
        self,
        *others: OtherTrace,
        before: int | None = None,
        fail_over: Number | None = None,
        table: str | None = None,
        limit: int | None = None,
        ranks: int | str | Iterable[int] | None = None,
        from_: Time | None = None,
        to: Time | None = None,
        phase: str | None = None,
        iteration: str | None = None,
        function: str | None = None,
        site: str | None = None,
        tag: int | None = None,
        min_bytes: int | None = None,
        max_bytes: int | None = None,
        job: int | None = None,
        column: Settings | None = None,
        unit: Values | None = None,
        decimal: str | None = None,
        dates: str | None = None,
    ) -> Result:
        """What changed between two runs, or two sets of repeated runs.

        Args:
            others: More traces, as paths or opened.
            before: The first N traces are repeats before the change, and the rest after it.
            fail_over: Exit with 1 if the run time grew by more than this, such as 5%.
            table: Only this table; CSV gives the first by default.
            limit: At most N rows a table, or all for 0; text shows 20 by default.
            ranks: Only these ranks, such as 0-3,7.
            from_: Only from this time after the first event, such as 1.5s.
            to: Only up to this time.
            phase: Only this phase or region, or some of its visits: solve/halo, iteration:10-20.
            iteration: The loop whose trips are the iterations: its number in profile, or a function or
                FILE:LINE that calls MPI in it.
            function: Only calls of this function, or made in it.
            site: Only calls made in this file, or on this line, such as halo.c:88.
            tag: Only messages with this tag, and their calls.
            min_bytes: Only operations of at least this size, and their calls.
            max_bytes: Only operations of at most this size, and their calls.
            job: Which MPI job to read, if the trace holds several.
            column: In a table, the column with that role, such as rank=owner, rank=none or ignore=notes; one
                or several.
            unit: In a table, the unit of times that have none, such as ms, or solve=ms for one column; one or
                several.
            decimal: In a table, the decimal mark: point or comma.
            dates: In a table, the order of dates such as 01/02/2024: dmy or mdy.
        """
        return self._analyse(
            "diff",
            others,
            [
                *_options.single("before", before),
                *_options.share("fail-over", fail_over),
                *_options.single("table", table),
                *_options.single("limit", limit),
                *_options.ranks("ranks", ranks),
                *_options.time("from", from_),
                *_options.time("to", to),
                *_options.single("phase", phase),
                *_options.single("iteration", iteration),
                *_options.single("function", function),
                *_options.single("site", site),
                *_options.single("tag", tag),
                *_options.single("min-bytes", min_bytes),
                *_options.single("max-bytes", max_bytes),
                *_options.single("job", job),
                *_options.settings("column", column),
                *_options.repeated("unit", unit),
                *_options.single("decimal", decimal),
                *_options.single("dates", dates),
            ],
        )

    def replay(
        self,
        *,
        machine: PathName | None = None,
        recorded_on: PathName | None = None,
        latency: Time | None = None,
        bandwidth: Number | None = None,
        cpu_speed: Number | None = None,
        placement: Values | None = None,
        set: Settings | None = None,
        faster: Settings | None = None,
        balance: Values | None = None,
        threads: int | None = None,
        sweep: Settings | None = None,
        tolerance: bool = False,
        max_error: Number | None = None,
        save: PathName | None = None,
        force: bool = False,
        table: str | None = None,
        limit: int | None = None,
        ranks: int | str | Iterable[int] | None = None,
        from_: Time | None = None,
        to: Time | None = None,
        phase: str | None = None,
        iteration: str | None = None,
        function: str | None = None,
        site: str | None = None,
        tag: int | None = None,
        min_bytes: int | None = None,
        max_bytes: int | None = None,
        job: int | None = None,
        column: Settings | None = None,
        unit: Values | None = None,
        decimal: str | None = None,
        dates: str | None = None,
    ) -> Result:
        """Predict the run's time on another machine, or after a fix.

        Args:
            machine: The machine to predict for: a file, ideal, shared-memory, infiniband, ethernet-10g or
                ethernet-1g.
            recorded_on: The machine of the recording: a file, ideal, shared-memory, infiniband, ethernet-10g
                or ethernet-1g; fitted from the trace by default.
            latency: What if the latency were this, such as 5us, or a multiple, such as x2.
            bandwidth: What if the bandwidth were this, such as 10GB/s or x0.5.
            cpu_speed: What if all computation were this many times as fast.
            placement: What if the ranks were placed so: block, cyclic, or a list of nodes.
            set: What if any key of the machine file had this value; one or several.
            faster: What if a part were faster: function:NAME=2, phase:NAME=2, rank:3=1.5 or gpu:all=2; one or
                several.
            balance: What if all ranks and threads computed equally long in each visit of a phase, or in
                'all'; one or several.
            threads: What if every parallel region had this many threads, each with a core.
            sweep: Predict for many values: latency=1us..100us, with :N for N points, or cpu_speed=1,2,4; one
                or several.
            tolerance: Find the added latency that slows the run by 5%.
            max_error: Predict only if the replay is this near the recorded time; 10% by default.
            save: Also write the simulated run as a trace.
            force: Let --save replace a file.
            table: Only this table; CSV gives the first by default.
            limit: At most N rows a table, or all for 0; text shows 20 by default.
            ranks: Only these ranks, such as 0-3,7.
            from_: Only from this time after the first event, such as 1.5s.
            to: Only up to this time.
            phase: Only this phase or region, or some of its visits: solve/halo, iteration:10-20.
            iteration: The loop whose trips are the iterations: its number in profile, or a function or
                FILE:LINE that calls MPI in it.
            function: Only calls of this function, or made in it.
            site: Only calls made in this file, or on this line, such as halo.c:88.
            tag: Only messages with this tag, and their calls.
            min_bytes: Only operations of at least this size, and their calls.
            max_bytes: Only operations of at most this size, and their calls.
            job: Which MPI job to read, if the trace holds several.
            column: In a table, the column with that role, such as rank=owner, rank=none or ignore=notes; one
                or several.
            unit: In a table, the unit of times that have none, such as ms, or solve=ms for one column; one or
                several.
            decimal: In a table, the decimal mark: point or comma.
            dates: In a table, the order of dates such as 01/02/2024: dmy or mdy.
        """
        return self._analyse(
            "replay",
            (),
            [
                *_options.single("machine", machine),
                *_options.single("recorded-on", recorded_on),
                *_options.time("latency", latency),
                *_options.rate("bandwidth", bandwidth),
                *_options.single("cpu-speed", cpu_speed),
                *_options.single("placement", placement),
                *_options.settings("set", set),
                *_options.settings("faster", faster),
                *_options.repeated("balance", balance),
                *_options.single("threads", threads),
                *_options.settings("sweep", sweep),
                *_options.flag("tolerance", tolerance),
                *_options.share("max-error", max_error),
                *_options.single("save", save),
                *_options.flag("force", force),
                *_options.single("table", table),
                *_options.single("limit", limit),
                *_options.ranks("ranks", ranks),
                *_options.time("from", from_),
                *_options.time("to", to),
                *_options.single("phase", phase),
                *_options.single("iteration", iteration),
                *_options.single("function", function),
                *_options.single("site", site),
                *_options.single("tag", tag),
                *_options.single("min-bytes", min_bytes),
                *_options.single("max-bytes", max_bytes),
                *_options.single("job", job),
                *_options.settings("column", column),
                *_options.repeated("unit", unit),
                *_options.single("decimal", decimal),
                *_options.single("dates", dates),
            ],
        )

    def hang(
        self,
        *,
        table: str | None = None,
        limit: int | None = None,
        ranks: int | str | Iterable[int] | None = None,
        from_: Time | None = None,
        to: Time | None = None,
        phase: str | None = None,
        iteration: str | None = None,
        function: str | None = None,
        site: str | None = None,
        tag: int | None = None,
        min_bytes: int | None = None,
        max_bytes: int | None = None,
        job: int | None = None,
        column: Settings | None = None,
        unit: Values | None = None,
        decimal: str | None = None,
        dates: str | None = None,
    ) -> Result:
        """Whether a running or dead job is stuck, where each rank is, and why.

        Args:
            table: Only this table; CSV gives the first by default.
            limit: At most N rows a table, or all for 0; text shows 20 by default.
            ranks: Only these ranks, such as 0-3,7.
            from_: Only from this time after the first event, such as 1.5s.
            to: Only up to this time.
            phase: Only this phase or region, or some of its visits: solve/halo, iteration:10-20.
            iteration: The loop whose trips are the iterations: its number in profile, or a function or
                FILE:LINE that calls MPI in it.
            function: Only calls of this function, or made in it.
            site: Only calls made in this file, or on this line, such as halo.c:88.
            tag: Only messages with this tag, and their calls.
            min_bytes: Only operations of at least this size, and their calls.
            max_bytes: Only operations of at most this size, and their calls.
            job: Which MPI job to read, if the trace holds several.
            column: In a table, the column with that role, such as rank=owner, rank=none or ignore=notes; one
                or several.
            unit: In a table, the unit of times that have none, such as ms, or solve=ms for one column; one or
                several.
            decimal: In a table, the decimal mark: point or comma.
            dates: In a table, the order of dates such as 01/02/2024: dmy or mdy.
        """
        return self._analyse(
            "hang",
            (),
            [
                *_options.single("table", table),
                *_options.single("limit", limit),
                *_options.ranks("ranks", ranks),
                *_options.time("from", from_),
                *_options.time("to", to),
                *_options.single("phase", phase),
                *_options.single("iteration", iteration),
                *_options.single("function", function),
                *_options.single("site", site),
                *_options.single("tag", tag),
                *_options.single("min-bytes", min_bytes),
                *_options.single("max-bytes", max_bytes),
                *_options.single("job", job),
                *_options.settings("column", column),
                *_options.repeated("unit", unit),
                *_options.single("decimal", decimal),
                *_options.single("dates", dates),
            ],
        )

    def io(
        self,
        *,
        file: str | None = None,
        layer: str | None = None,
        points: int | None = None,
        table: str | None = None,
        limit: int | None = None,
        ranks: int | str | Iterable[int] | None = None,
        from_: Time | None = None,
        to: Time | None = None,
        phase: str | None = None,
        iteration: str | None = None,
        function: str | None = None,
        site: str | None = None,
        tag: int | None = None,
        min_bytes: int | None = None,
        max_bytes: int | None = None,
        job: int | None = None,
        column: Settings | None = None,
        unit: Values | None = None,
        decimal: str | None = None,
        dates: str | None = None,
    ) -> Result:
        """What was read and written, by file, rank, site and phase, and what it cost.

        Args:
            file: Only this path, or the files whose paths contain this text.
            layer: Only posix, stdio or mpiio; posix includes the calls made under MPI-IO.
            points: How many steps of time the table bandwidth has; 60 by default.
            table: Only this table; CSV gives the first by default.
            limit: At most N rows a table, or all for 0; text shows 20 by default.
            ranks: Only these ranks, such as 0-3,7.
            from_: Only from this time after the first event, such as 1.5s.
            to: Only up to this time.
            phase: Only this phase or region, or some of its visits: solve/halo, iteration:10-20.
            iteration: The loop whose trips are the iterations: its number in profile, or a function or
                FILE:LINE that calls MPI in it.
            function: Only calls of this function, or made in it.
            site: Only calls made in this file, or on this line, such as halo.c:88.
            tag: Only messages with this tag, and their calls.
            min_bytes: Only operations of at least this size, and their calls.
            max_bytes: Only operations of at most this size, and their calls.
            job: Which MPI job to read, if the trace holds several.
            column: In a table, the column with that role, such as rank=owner, rank=none or ignore=notes; one
                or several.
            unit: In a table, the unit of times that have none, such as ms, or solve=ms for one column; one or
                several.
            decimal: In a table, the decimal mark: point or comma.
            dates: In a table, the order of dates such as 01/02/2024: dmy or mdy.
        """
        return self._analyse(
            "io",
            (),
            [
                *_options.single("file", file),
                *_options.single("layer", layer),
                *_options.single("points", points),
                *_options.single("table", table),
                *_options.single("limit", limit),
                *_options.ranks("ranks", ranks),
                *_options.time("from", from_),
                *_options.time("to", to),
                *_options.single("phase", phase),
                *_options.single("iteration", iteration),
                *_options.single("function", function),
                *_options.single("site", site),
                *_options.single("tag", tag),
                *_options.single("min-bytes", min_bytes),
                *_options.single("max-bytes", max_bytes),
                *_options.single("job", job),
                *_options.settings("column", column),
                *_options.repeated("unit", unit),
                *_options.single("decimal", decimal),
                *_options.single("dates", dates),
            ],
        )

    def paging(
        self,
        *,
        points: int | None = None,
        table: str | None = None,
        limit: int | None = None,
        ranks: int | str | Iterable[int] | None = None,
        from_: Time | None = None,
        to: Time | None = None,
        phase: str | None = None,
        iteration: str | None = None,
        function: str | None = None,
        site: str | None = None,
        tag: int | None = None,
        min_bytes: int | None = None,
        max_bytes: int | None = None,
        job: int | None = None,
        column: Settings | None = None,
        unit: Values | None = None,
        decimal: str | None = None,
        dates: str | None = None,
    ) -> Result:
        """Page faults by line, region and time, and the load on memory and storage.

        Args:
            points: How many steps of time the tables skyline and load have; 100 by default.
            table: Only this table; CSV gives the first by default.
            limit: At most N rows a table, or all for 0; text shows 20 by default.
            ranks: Only these ranks, such as 0-3,7.
            from_: Only from this time after the first event, such as 1.5s.
            to: Only up to this time.
            phase: Only this phase or region, or some of its visits: solve/halo, iteration:10-20.
            iteration: The loop whose trips are the iterations: its number in profile, or a function or
                FILE:LINE that calls MPI in it.
            function: Only calls of this function, or made in it.
            site: Only calls made in this file, or on this line, such as halo.c:88.
            tag: Only messages with this tag, and their calls.
            min_bytes: Only operations of at least this size, and their calls.
            max_bytes: Only operations of at most this size, and their calls.
            job: Which MPI job to read, if the trace holds several.
            column: In a table, the column with that role, such as rank=owner, rank=none or ignore=notes; one
                or several.
            unit: In a table, the unit of times that have none, such as ms, or solve=ms for one column; one or
                several.
            decimal: In a table, the decimal mark: point or comma.
            dates: In a table, the order of dates such as 01/02/2024: dmy or mdy.
        """
        return self._analyse(
            "paging",
            (),
            [
                *_options.single("points", points),
                *_options.single("table", table),
                *_options.single("limit", limit),
                *_options.ranks("ranks", ranks),
                *_options.time("from", from_),
                *_options.time("to", to),
                *_options.single("phase", phase),
                *_options.single("iteration", iteration),
                *_options.single("function", function),
                *_options.single("site", site),
                *_options.single("tag", tag),
                *_options.single("min-bytes", min_bytes),
                *_options.single("max-bytes", max_bytes),
                *_options.single("job", job),
                *_options.settings("column", column),
                *_options.repeated("unit", unit),
                *_options.single("decimal", decimal),
                *_options.single("dates", dates),
            ],
        )

    def counters(
        self,
        *,
        each: bool = False,
        table: str | None = None,
        limit: int | None = None,
        ranks: int | str | Iterable[int] | None = None,
        from_: Time | None = None,
        to: Time | None = None,
        phase: str | None = None,
        iteration: str | None = None,
        function: str | None = None,
        site: str | None = None,
        tag: int | None = None,
        min_bytes: int | None = None,
        max_bytes: int | None = None,
        job: int | None = None,
        column: Settings | None = None,
        unit: Values | None = None,
        decimal: str | None = None,
        dates: str | None = None,
    ) -> Result:
        """Hardware counters and other metrics, by rank, and IPC by rank and function.

        Args:
            each: List every reading too.
            table: Only this table; CSV gives the first by default.
            limit: At most N rows a table, or all for 0; text shows 20 by default.
            ranks: Only these ranks, such as 0-3,7.
            from_: Only from this time after the first event, such as 1.5s.
            to: Only up to this time.
            phase: Only this phase or region, or some of its visits: solve/halo, iteration:10-20.
            iteration: The loop whose trips are the iterations: its number in profile, or a function or
                FILE:LINE that calls MPI in it.
            function: Only calls of this function, or made in it.
            site: Only calls made in this file, or on this line, such as halo.c:88.
            tag: Only messages with this tag, and their calls.
            min_bytes: Only operations of at least this size, and their calls.
            max_bytes: Only operations of at most this size, and their calls.
            job: Which MPI job to read, if the trace holds several.
            column: In a table, the column with that role, such as rank=owner, rank=none or ignore=notes; one
                or several.
            unit: In a table, the unit of times that have none, such as ms, or solve=ms for one column; one or
                several.
            decimal: In a table, the decimal mark: point or comma.
            dates: In a table, the order of dates such as 01/02/2024: dmy or mdy.
        """
        return self._analyse(
            "counters",
            (),
            [
                *_options.flag("each", each),
                *_options.single("table", table),
                *_options.single("limit", limit),
                *_options.ranks("ranks", ranks),
                *_options.time("from", from_),
                *_options.time("to", to),
                *_options.single("phase", phase),
                *_options.single("iteration", iteration),
                *_options.single("function", function),
                *_options.single("site", site),
                *_options.single("tag", tag),
                *_options.single("min-bytes", min_bytes),
                *_options.single("max-bytes", max_bytes),
                *_options.single("job", job),
                *_options.settings("column", column),
                *_options.repeated("unit", unit),
                *_options.single("decimal", decimal),
                *_options.single("dates", dates),
            ],
        )

    def probes(
        self,
        *,
        list: PathName | None = None,
        at: str | None = None,
        filter: str | None = None,
        table: str | None = None,
        limit: int | None = None,
        ranks: int | str | Iterable[int] | None = None,
        from_: Time | None = None,
        to: Time | None = None,
        phase: str | None = None,
        iteration: str | None = None,
        function: str | None = None,
        site: str | None = None,
        tag: int | None = None,
        min_bytes: int | None = None,
        max_bytes: int | None = None,
        job: int | None = None,
        column: Settings | None = None,
        unit: Values | None = None,
        decimal: str | None = None,
        dates: str | None = None,
    ) -> Result:
        """What the probes of 'record --probes' measured.

        Args:
            list: In place of a trace: the functions, lines and fields that can be probed.
            at: With --list: the variables in scope at FILE:LINE, or in a function.
            filter: With --list: only functions, files and variables whose names hold this.
            table: Only this table; CSV gives the first by default.
            limit: At most N rows a table, or all for 0; text shows 20 by default.
            ranks: Only these ranks, such as 0-3,7.
            from_: Only from this time after the first event, such as 1.5s.
            to: Only up to this time.
            phase: Only this phase or region, or some of its visits: solve/halo, iteration:10-20.
            iteration: The loop whose trips are the iterations: its number in profile, or a function or
                FILE:LINE that calls MPI in it.
            function: Only calls of this function, or made in it.
            site: Only calls made in this file, or on this line, such as halo.c:88.
            tag: Only messages with this tag, and their calls.
            min_bytes: Only operations of at least this size, and their calls.
            max_bytes: Only operations of at most this size, and their calls.
            job: Which MPI job to read, if the trace holds several.
            column: In a table, the column with that role, such as rank=owner, rank=none or ignore=notes; one
                or several.
            unit: In a table, the unit of times that have none, such as ms, or solve=ms for one column; one or
                several.
            decimal: In a table, the decimal mark: point or comma.
            dates: In a table, the order of dates such as 01/02/2024: dmy or mdy.
        """
        return self._analyse(
            "probes",
            (),
            [
                *_options.single("list", list),
                *_options.single("at", at),
                *_options.single("filter", filter),
                *_options.single("table", table),
                *_options.single("limit", limit),
                *_options.ranks("ranks", ranks),
                *_options.time("from", from_),
                *_options.time("to", to),
                *_options.single("phase", phase),
                *_options.single("iteration", iteration),
                *_options.single("function", function),
                *_options.single("site", site),
                *_options.single("tag", tag),
                *_options.single("min-bytes", min_bytes),
                *_options.single("max-bytes", max_bytes),
                *_options.single("job", job),
                *_options.settings("column", column),
                *_options.repeated("unit", unit),
                *_options.single("decimal", decimal),
                *_options.single("dates", dates),
            ],
        )

    def mesh(
        self,
        *,
        metric: str | None = None,
        steps: Values | None = None,
        table: str | None = None,
        limit: int | None = None,
        ranks: int | str | Iterable[int] | None = None,
        from_: Time | None = None,
        to: Time | None = None,
        phase: str | None = None,
        iteration: str | None = None,
        function: str | None = None,
        site: str | None = None,
        tag: int | None = None,
        min_bytes: int | None = None,
        max_bytes: int | None = None,
        job: int | None = None,
        column: Settings | None = None,
        unit: Values | None = None,
        decimal: str | None = None,
        dates: str | None = None,
    ) -> Result:
        """Cost, imbalance, cut and adaptation of a mesh, step by step.

        Args:
            metric: The cost to show.
            steps: Only these steps, such as 10-20,30.
            table: Only this table; CSV gives the first by default.
            limit: At most N rows a table, or all for 0; text shows 20 by default.
            ranks: Only these ranks, such as 0-3,7.
            from_: Only from this time after the first event, such as 1.5s.
            to: Only up to this time.
            phase: Only this phase or region, or some of its visits: solve/halo, iteration:10-20.
            iteration: The loop whose trips are the iterations: its number in profile, or a function or
                FILE:LINE that calls MPI in it.
            function: Only calls of this function, or made in it.
            site: Only calls made in this file, or on this line, such as halo.c:88.
            tag: Only messages with this tag, and their calls.
            min_bytes: Only operations of at least this size, and their calls.
            max_bytes: Only operations of at most this size, and their calls.
            job: Which MPI job to read, if the trace holds several.
            column: In a table, the column with that role, such as rank=owner, rank=none or ignore=notes; one
                or several.
            unit: In a table, the unit of times that have none, such as ms, or solve=ms for one column; one or
                several.
            decimal: In a table, the decimal mark: point or comma.
            dates: In a table, the order of dates such as 01/02/2024: dmy or mdy.
        """
        return self._analyse(
            "mesh",
            (),
            [
                *_options.single("metric", metric),
                *_options.single("steps", steps),
                *_options.single("table", table),
                *_options.single("limit", limit),
                *_options.ranks("ranks", ranks),
                *_options.time("from", from_),
                *_options.time("to", to),
                *_options.single("phase", phase),
                *_options.single("iteration", iteration),
                *_options.single("function", function),
                *_options.single("site", site),
                *_options.single("tag", tag),
                *_options.single("min-bytes", min_bytes),
                *_options.single("max-bytes", max_bytes),
                *_options.single("job", job),
                *_options.settings("column", column),
                *_options.repeated("unit", unit),
                *_options.single("decimal", decimal),
                *_options.single("dates", dates),
            ],
        )

    def balance(
        self,
        *,
        parts: Values | None = None,
        method: Values | None = None,
        policy: Values | None = None,
        foresight: bool = False,
        inherit: Values | None = None,
        speeds: Values | None = None,
        cost_unit: Time | None = None,
        exchanges: int | None = None,
        partition_time: Time | None = None,
        machine: PathName | None = None,
        metric: str | None = None,
        steps: Values | None = None,
        table: str | None = None,
        limit: int | None = None,
        ranks: int | str | Iterable[int] | None = None,
        from_: Time | None = None,
        to: Time | None = None,
        phase: str | None = None,
        iteration: str | None = None,
        function: str | None = None,
        site: str | None = None,
        tag: int | None = None,
        min_bytes: int | None = None,
        max_bytes: int | None = None,
        job: int | None = None,
        column: Settings | None = None,
        unit: Values | None = None,
        decimal: str | None = None,
        dates: str | None = None,
    ) -> Result:
        """Try load balancers on a recorded mesh: which, how often, on how many ranks.

        Args:
            parts: How many ranks, such as 8,16; as recorded by default; one or several.
            method: recorded, static, blocks, greedy, diffusion, rcb, rib, hsfc, hypergraph, metis, scotch, or
                a plug-in's path; all by default; one or several.
            policy: never, every:K, imbalance:X or adaptive; a few of these by default; one or several.
            foresight: Give balancers each step's true costs, which no real one has.
            inherit: A refined element's children each expect its cost (copy), or share it (split).
            speeds: The speeds of unequal processors, part by part, such as 1,1,2; the list repeats.
            cost_unit: What a cost of 1 takes; by default elements take their recorded time.
            exchanges: How often halos are exchanged in a step; found from the recorded messages by default.
            partition_time: What one partitioning takes in your program, in place of the estimate; or
                'measured'.
            machine: The machine to predict for: a file, ideal, shared-memory, infiniband, ethernet-10g or
                ethernet-1g; fitted from the trace by default.
            metric: The cost to balance.
            steps: Only these steps, such as 10-20,30.
            table: Only this table; CSV gives the first by default.
            limit: At most N rows a table, or all for 0; text shows 20 by default.
            ranks: Only these ranks, such as 0-3,7.
            from_: Only from this time after the first event, such as 1.5s.
            to: Only up to this time.
            phase: Only this phase or region, or some of its visits: solve/halo, iteration:10-20.
            iteration: The loop whose trips are the iterations: its number in profile, or a function or
                FILE:LINE that calls MPI in it.
            function: Only calls of this function, or made in it.
            site: Only calls made in this file, or on this line, such as halo.c:88.
            tag: Only messages with this tag, and their calls.
            min_bytes: Only operations of at least this size, and their calls.
            max_bytes: Only operations of at most this size, and their calls.
            job: Which MPI job to read, if the trace holds several.
            column: In a table, the column with that role, such as rank=owner, rank=none or ignore=notes; one
                or several.
            unit: In a table, the unit of times that have none, such as ms, or solve=ms for one column; one or
                several.
            decimal: In a table, the decimal mark: point or comma.
            dates: In a table, the order of dates such as 01/02/2024: dmy or mdy.
        """
        return self._analyse(
            "balance",
            (),
            [
                *_options.repeated("parts", parts),
                *_options.repeated("method", method),
                *_options.repeated("policy", policy),
                *_options.flag("foresight", foresight),
                *_options.single("inherit", inherit),
                *_options.single("speeds", speeds),
                *_options.time("cost-unit", cost_unit),
                *_options.single("exchanges", exchanges),
                *_options.time("partition-time", partition_time),
                *_options.single("machine", machine),
                *_options.single("metric", metric),
                *_options.single("steps", steps),
                *_options.single("table", table),
                *_options.single("limit", limit),
                *_options.ranks("ranks", ranks),
                *_options.time("from", from_),
                *_options.time("to", to),
                *_options.single("phase", phase),
                *_options.single("iteration", iteration),
                *_options.single("function", function),
                *_options.single("site", site),
                *_options.single("tag", tag),
                *_options.single("min-bytes", min_bytes),
                *_options.single("max-bytes", max_bytes),
                *_options.single("job", job),
                *_options.settings("column", column),
                *_options.repeated("unit", unit),
                *_options.single("decimal", decimal),
                *_options.single("dates", dates),
            ],
        )

    def states(
        self,
        *,
        by: Values | None = None,
        entity: Values | None = None,
        vector: Values | None = None,
        recipe: PathName | None = None,
        transform: Values | None = None,
        show: Values | None = None,
        points: int | None = None,
        save: PathName | None = None,
        force: bool = False,
        table: str | None = None,
        limit: int | None = None,
        ranks: int | str | Iterable[int] | None = None,
        from_: Time | None = None,
        to: Time | None = None,
        phase: str | None = None,
        iteration: str | None = None,
        function: str | None = None,
        site: str | None = None,
        tag: int | None = None,
        min_bytes: int | None = None,
        max_bytes: int | None = None,
        job: int | None = None,
        column: Settings | None = None,
        unit: Values | None = None,
        decimal: str | None = None,
        dates: str | None = None,
    ) -> Result:
        """The run as sequences of states: shares, transitions, periods.

        Args:
            by: What a state is: activity, function, site, phase, or a list of the program's state variables.
            entity: Only this entity, or rank; one or several.
            vector: How to take several entities: pooled (the default), whole or counts.
            recipe: Apply the transforms in this file.
            transform: Then apply this one, such as 'clip from=warmup' or 'aggregate auto'; one or several.
            show: Pictures in text: time (the default), events, spectrum, holding, matrix, occupancy, all or
                none.
            points: Rows for each entity in the tables timeline and order; 500 by default.
            save: Also write the transforms as a recipe.
            force: Let --save replace a file.
            table: Only this table; CSV gives the first by default.
            limit: At most N rows a table, or all for 0; text shows 20 by default.
            ranks: Only these ranks, such as 0-3,7.
            from_: Only from this time after the first event, such as 1.5s.
            to: Only up to this time.
            phase: Only this phase or region, or some of its visits: solve/halo, iteration:10-20.
            iteration: The loop whose trips are the iterations: its number in profile, or a function or
                FILE:LINE that calls MPI in it.
            function: Only calls of this function, or made in it.
            site: Only calls made in this file, or on this line, such as halo.c:88.
            tag: Only messages with this tag, and their calls.
            min_bytes: Only operations of at least this size, and their calls.
            max_bytes: Only operations of at most this size, and their calls.
            job: Which MPI job to read, if the trace holds several.
            column: In a table, the column with that role, such as rank=owner, rank=none or ignore=notes; one
                or several.
            unit: In a table, the unit of times that have none, such as ms, or solve=ms for one column; one or
                several.
            decimal: In a table, the decimal mark: point or comma.
            dates: In a table, the order of dates such as 01/02/2024: dmy or mdy.
        """
        return self._analyse(
            "states",
            (),
            [
                *_options.single("by", by),
                *_options.repeated("entity", entity),
                *_options.single("vector", vector),
                *_options.single("recipe", recipe),
                *_options.repeated("transform", transform),
                *_options.single("show", show),
                *_options.single("points", points),
                *_options.single("save", save),
                *_options.flag("force", force),
                *_options.single("table", table),
                *_options.single("limit", limit),
                *_options.ranks("ranks", ranks),
                *_options.time("from", from_),
                *_options.time("to", to),
                *_options.single("phase", phase),
                *_options.single("iteration", iteration),
                *_options.single("function", function),
                *_options.single("site", site),
                *_options.single("tag", tag),
                *_options.single("min-bytes", min_bytes),
                *_options.single("max-bytes", max_bytes),
                *_options.single("job", job),
                *_options.settings("column", column),
                *_options.repeated("unit", unit),
                *_options.single("decimal", decimal),
                *_options.single("dates", dates),
            ],
        )

    def model(
        self,
        *others: OtherTrace,
        by: Values | None = None,
        entity: Values | None = None,
        vector: Values | None = None,
        recipe: PathName | None = None,
        transform: Values | None = None,
        load: PathName | None = None,
        generate: int | None = None,
        seed: int | None = None,
        save: PathName | None = None,
        force: bool = False,
        table: str | None = None,
        limit: int | None = None,
        ranks: int | str | Iterable[int] | None = None,
        from_: Time | None = None,
        to: Time | None = None,
        phase: str | None = None,
        iteration: str | None = None,
        function: str | None = None,
        site: str | None = None,
        tag: int | None = None,
        min_bytes: int | None = None,
        max_bytes: int | None = None,
        job: int | None = None,
        column: Settings | None = None,
        unit: Values | None = None,
        decimal: str | None = None,
        dates: str | None = None,
    ) -> Result:
        """Fit a semi-Markov chain to the states of one or more runs, and check it.

        Args:
            others: More traces, as paths or opened.
            by: What a state is: activity, function, site, phase, or a list of the program's state variables.
            entity: Only this entity, or rank; one or several.
            vector: How to take several entities: pooled (the default), whole or counts.
            recipe: Apply the transforms in this file.
            transform: Then apply this one, such as 'clip from=warmup' or 'aggregate auto'; one or several.
            load: Read a saved model, in place of a trace.
            generate: Draw a synthetic sequence of N rows from the model.
            seed: The seed for --generate; 1 by default.
            save: Write the model (.json), its graph (.dot, .gv) or what --generate draws (.csv).
            force: Let --save replace a file.
            table: Only this table; CSV gives the first by default.
            limit: At most N rows a table, or all for 0; text shows 20 by default.
            ranks: Only these ranks, such as 0-3,7.
            from_: Only from this time after the first event, such as 1.5s.
            to: Only up to this time.
            phase: Only this phase or region, or some of its visits: solve/halo, iteration:10-20.
            iteration: The loop whose trips are the iterations: its number in profile, or a function or
                FILE:LINE that calls MPI in it.
            function: Only calls of this function, or made in it.
            site: Only calls made in this file, or on this line, such as halo.c:88.
            tag: Only messages with this tag, and their calls.
            min_bytes: Only operations of at least this size, and their calls.
            max_bytes: Only operations of at most this size, and their calls.
            job: Which MPI job to read, if the trace holds several.
            column: In a table, the column with that role, such as rank=owner, rank=none or ignore=notes; one
                or several.
            unit: In a table, the unit of times that have none, such as ms, or solve=ms for one column; one or
                several.
            decimal: In a table, the decimal mark: point or comma.
            dates: In a table, the order of dates such as 01/02/2024: dmy or mdy.
        """
        return self._analyse(
            "model",
            others,
            [
                *_options.single("by", by),
                *_options.repeated("entity", entity),
                *_options.single("vector", vector),
                *_options.single("recipe", recipe),
                *_options.repeated("transform", transform),
                *_options.single("load", load),
                *_options.single("generate", generate),
                *_options.single("seed", seed),
                *_options.single("save", save),
                *_options.flag("force", force),
                *_options.single("table", table),
                *_options.single("limit", limit),
                *_options.ranks("ranks", ranks),
                *_options.time("from", from_),
                *_options.time("to", to),
                *_options.single("phase", phase),
                *_options.single("iteration", iteration),
                *_options.single("function", function),
                *_options.single("site", site),
                *_options.single("tag", tag),
                *_options.single("min-bytes", min_bytes),
                *_options.single("max-bytes", max_bytes),
                *_options.single("job", job),
                *_options.settings("column", column),
                *_options.repeated("unit", unit),
                *_options.single("decimal", decimal),
                *_options.single("dates", dates),
            ],
        )

    def scaling(
        self,
        *others: OtherTrace,
        at: Points | None = None,
        hold_out: Points | None = None,
        parameter: Values | None = None,
        values: Settings | None = None,
        quantity: Values | None = None,
        by: Values | None = None,
        entity: Values | None = None,
        vector: Values | None = None,
        recipe: PathName | None = None,
        transform: Values | None = None,
        useful: Values | None = None,
        table: str | None = None,
        limit: int | None = None,
        ranks: int | str | Iterable[int] | None = None,
        from_: Time | None = None,
        to: Time | None = None,
        phase: str | None = None,
        iteration: str | None = None,
        function: str | None = None,
        site: str | None = None,
        tag: int | None = None,
        min_bytes: int | None = None,
        max_bytes: int | None = None,
        job: int | None = None,
        column: Settings | None = None,
        unit: Values | None = None,
        decimal: str | None = None,
        dates: str | None = None,
    ) -> Result:
        """Fit laws to runs or measurements at a few sizes, and predict other sizes.

        Args:
            others: More traces, as paths or opened.
            at: Predict here, such as N=16, N=12,16 or p=512,n=9000; one or several.
            hold_out: Leave these runs out, and check their prediction; one or several.
            parameter: ranks, a tag or a column; by default those that vary; one or several.
            values: A parameter's value in each run, such as N=2,4,8; one or several.
            quantity: Only quantities whose name holds this text; one or several.
            by: What a state is: activity, function, site, phase, or a list of the program's state variables.
            entity: Only this entity, or rank; one or several.
            vector: How to take several entities: pooled (the default), whole or counts.
            recipe: Apply the transforms in this file.
            transform: Then apply this one, such as 'clip from=warmup' or 'aggregate auto'; one or several.
            useful: A state that counts towards useful_share; computing by default; one or several.
            table: Only this table; CSV gives the first by default.
            limit: At most N rows a table, or all for 0; text shows 20 by default.
            ranks: Only these ranks, such as 0-3,7.
            from_: Only from this time after the first event, such as 1.5s.
            to: Only up to this time.
            phase: Only this phase or region, or some of its visits: solve/halo, iteration:10-20.
            iteration: The loop whose trips are the iterations: its number in profile, or a function or
                FILE:LINE that calls MPI in it.
            function: Only calls of this function, or made in it.
            site: Only calls made in this file, or on this line, such as halo.c:88.
            tag: Only messages with this tag, and their calls.
            min_bytes: Only operations of at least this size, and their calls.
            max_bytes: Only operations of at most this size, and their calls.
            job: Which MPI job to read, if the trace holds several.
            column: In a table, the column with that role, such as rank=owner, rank=none or ignore=notes; one
                or several.
            unit: In a table, the unit of times that have none, such as ms, or solve=ms for one column; one or
                several.
            decimal: In a table, the decimal mark: point or comma.
            dates: In a table, the order of dates such as 01/02/2024: dmy or mdy.
        """
        return self._analyse(
            "scaling",
            others,
            [
                *_options.repeated("at", at),
                *_options.repeated("hold-out", hold_out),
                *_options.repeated("parameter", parameter),
                *_options.settings("values", values),
                *_options.repeated("quantity", quantity),
                *_options.single("by", by),
                *_options.repeated("entity", entity),
                *_options.single("vector", vector),
                *_options.single("recipe", recipe),
                *_options.repeated("transform", transform),
                *_options.repeated("useful", useful),
                *_options.single("table", table),
                *_options.single("limit", limit),
                *_options.ranks("ranks", ranks),
                *_options.time("from", from_),
                *_options.time("to", to),
                *_options.single("phase", phase),
                *_options.single("iteration", iteration),
                *_options.single("function", function),
                *_options.single("site", site),
                *_options.single("tag", tag),
                *_options.single("min-bytes", min_bytes),
                *_options.single("max-bytes", max_bytes),
                *_options.single("job", job),
                *_options.settings("column", column),
                *_options.repeated("unit", unit),
                *_options.single("decimal", decimal),
                *_options.single("dates", dates),
            ],
        )

    def export(
        self,
        *,
        as_: str | None = None,
        output: PathName | None = None,
        force: bool = False,
        table: str | None = None,
        limit: int | None = None,
        ranks: int | str | Iterable[int] | None = None,
        from_: Time | None = None,
        to: Time | None = None,
        phase: str | None = None,
        iteration: str | None = None,
        function: str | None = None,
        site: str | None = None,
        tag: int | None = None,
        min_bytes: int | None = None,
        max_bytes: int | None = None,
        job: int | None = None,
        column: Settings | None = None,
        unit: Values | None = None,
        decimal: str | None = None,
        dates: str | None = None,
    ) -> Result:
        """Write the trace, or a part of it, for another tool.

        Args:
            as_: chrome, otf2, simgrid or vtk.
            output: The file or folder to make.
            force: Replace a file, or an earlier export, of that name.
            table: Only this table; CSV gives the first by default.
            limit: At most N rows a table, or all for 0; text shows 20 by default.
            ranks: Only these ranks, such as 0-3,7.
            from_: Only from this time after the first event, such as 1.5s.
            to: Only up to this time.
            phase: Only this phase or region, or some of its visits: solve/halo, iteration:10-20.
            iteration: The loop whose trips are the iterations: its number in profile, or a function or
                FILE:LINE that calls MPI in it.
            function: Only calls of this function, or made in it.
            site: Only calls made in this file, or on this line, such as halo.c:88.
            tag: Only messages with this tag, and their calls.
            min_bytes: Only operations of at least this size, and their calls.
            max_bytes: Only operations of at most this size, and their calls.
            job: Which MPI job to read, if the trace holds several.
            column: In a table, the column with that role, such as rank=owner, rank=none or ignore=notes; one
                or several.
            unit: In a table, the unit of times that have none, such as ms, or solve=ms for one column; one or
                several.
            decimal: In a table, the decimal mark: point or comma.
            dates: In a table, the order of dates such as 01/02/2024: dmy or mdy.
        """
        return self._analyse(
            "export",
            (),
            [
                *_options.single("as", as_),
                *_options.single("output", output),
                *_options.flag("force", force),
                *_options.single("table", table),
                *_options.single("limit", limit),
                *_options.ranks("ranks", ranks),
                *_options.time("from", from_),
                *_options.time("to", to),
                *_options.single("phase", phase),
                *_options.single("iteration", iteration),
                *_options.single("function", function),
                *_options.single("site", site),
                *_options.single("tag", tag),
                *_options.single("min-bytes", min_bytes),
                *_options.single("max-bytes", max_bytes),
                *_options.single("job", job),
                *_options.settings("column", column),
                *_options.repeated("unit", unit),
                *_options.single("decimal", decimal),
                *_options.single("dates", dates),
            ],
        )


def record(
    command: Sequence[PathName | int],
    *,
    output: PathName,
    force: bool = False,
    mpi: str | None = None,
    callers: bool = False,
    faults: bool = False,
    sample_rate: int | None = None,
    counters: str | None = None,
    only: Values | None = None,
    no_io: bool = False,
    probes: PathName | None = None,
    paused: bool = False,
    max_size: str | None = None,
    tag: Settings | None = None,
    note: str | None = None,
    hang_timeout: Time | None = None,
    kill_on_hang: bool = False,
    ring_dir: PathName | None = None,
    debuginfod: bool = False,
    sampler: str | None = None,
    clock: str | None = None,
    program: PathName | None = None,
) -> Trace:
    """Run an MPI program and record it, around its launcher or inside it.

    Args:
        command: As a list of words, the command to run, such as: mpirun -n 4 ./app.
        program: The path of the rankscope program.
        output: The trace to write, numbered if that name is taken; rankscope.trace by default.
        force: Replace a trace of that name, unless its run is still going on.
        mpi: Has no effect, since one recorder serves every MPI.
        callers: Record the whole call path of each MPI call.
        faults: Record each page fault, with its line and the memory that it touched.
        sample_rate: Samples a second of each thread's CPU time; 100 by default, 0 for none.
        counters: Hardware counters to record, or none; by default cycles,instructions, where the machine has
            them.
        only: Record only these of p2p, collectives, communicators, one-sided, io and threads.
        no_io: Leave out the reads and writes of files; calls of MPI-IO stay as MPI calls.
        probes: Also measure the code and calls that this TOML file selects.
        paused: Begin paused, until MPI_Pcontrol(1) or rankscope_resume().
        max_size: Keep the logs within this size, such as 10GB, by dropping the detail of the run's middle.
        tag: Keep a setting of this run with the trace; one or several.
        note: Keep a note with the trace.
        hang_timeout: Explain where the job is, once no rank has completed a call for this long.
        kill_on_hang: With --hang-timeout: then end the job.
        ring_dir: A folder on each node for the newest events; by default the trace, or /dev/shm if that is
            remote.
        debuginfod: Ask the servers in DEBUGINFOD_URLS for debug files that are missing.
        sampler: perf (the default, where it is allowed) or timer (the default for Python).
        clock: tsc (the default, where the kernel trusts it) or monotonic.
    """
    moved_to = launch(
        find_program(program),
        "record",
        [
            *_options.single("output", output),
            *_options.flag("force", force),
            *_options.single("mpi", mpi),
            *_options.flag("callers", callers),
            *_options.flag("faults", faults),
            *_options.single("sample-rate", sample_rate),
            *_options.single("counters", counters),
            *_options.single("only", only),
            *_options.flag("no-io", no_io),
            *_options.single("probes", probes),
            *_options.flag("paused", paused),
            *_options.single("max-size", max_size),
            *_options.settings("tag", tag),
            *_options.single("note", note),
            *_options.time("hang-timeout", hang_timeout),
            *_options.flag("kill-on-hang", kill_on_hang),
            *_options.single("ring-dir", ring_dir),
            *_options.flag("debuginfod", debuginfod),
            *_options.single("sampler", sampler),
            *_options.single("clock", clock),
        ],
        command,
    )
    return Trace(moved_to or output, program=program)


def calibrate(
    launcher: Sequence[PathName | int],
    *,
    output: PathName,
    force: bool = False,
    mpi: str | None = None,
    program: PathName | None = None,
) -> None:
    """Measure what messages cost under a launcher, and write a machine file for replay.

    Args:
        launcher: As a list of words, a launcher with no program, such as: mpirun -n 2.
        program: The path of the rankscope program.
        output: The machine file to write.
        force: Replace a file that is already there.
        mpi: openmpi, mpich or the path of a libmpi.so; by default, the launcher's own.
    """
    launch(
        find_program(program),
        "calibrate",
        [
            *_options.single("output", output),
            *_options.flag("force", force),
            *_options.single("mpi", mpi),
        ],
        launcher,
    )


def doctor(*paths: PathName, program: PathName | None = None) -> Result:
    """Check MPIs, clocks, perf permissions and the trace's file system.

    Args:
        paths: Where traces will go; by default the present folder.
        program: The path of the rankscope program.
    """
    return answer(find_program(program), "doctor", [], paths)
