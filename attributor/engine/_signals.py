"""What unwinds nested runs. None is an Exception, so that no rule catches it."""


class TooDeep(BaseException):
    most_runs = 0  # of any node whose run this has abandoned


class OutOfBudget(BaseException):
    pass


class RuleFailed(BaseException):
    """Carries a rule's exception past the `except` clauses of the rules that wait for it."""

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
