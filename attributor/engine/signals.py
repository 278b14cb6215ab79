"""What unwinds nested runs. None of these is an `Exception`, so that no rule catches them."""


class TooDeep(BaseException):
    """Abandons runs that have nested too deeply. Their nodes are queued to run again."""

    most_runs = 0  # of any node whose run this has abandoned


class Stop(BaseException):
    """Ends a solve with what has been proved. An observer raises it before a run."""


class Failed(BaseException):
    """Carries an exception past the `except` clauses of the rules that wait for its node."""

    def __init__(self, error: Exception) -> None:
        self.error = error

    def unwrapped(self) -> Exception:
        """The exception, with the frames of the rules that waited for it in its traceback."""
        last = self.__traceback__
        while last and last.tb_next:
            last = last.tb_next
        if last:
            last.tb_next = self.error.__traceback__
        return self.error.with_traceback(self.__traceback__)
