"""Random programs that count: loops, recursion and stores through pointers, on small integers.

The kit's programs seldom give an interval that is neither one number nor all of them.
"""

from itertools import count
from random import Random

_PREDICATES = ("slt", "sle", "sgt", "sge", "eq", "ne", "ult")
_FUNCTIONS = ("f", "g", "h")


def counting_program(seed):
    random = Random(seed)
    bodies = [_Body(random, name).text() for name in ("main", *_FUNCTIONS, "callback")]
    return "\n".join(
        [
            f"@count = internal global i32 {random.randrange(5)}",
            "@pair = internal global [2 x i32] zeroinitializer",
            "@kept = internal global ptr @count",
            "declare void @outside(i32)",
            *(bodies if seed % 3 == 0 else bodies[:-1]),
        ]
    )


class _Body:
    def __init__(self, random, name):
        self.random, self.name, self.numbers, self.lines = random, name, count(), []
        self.places = ["%a", "%a", "%b", "%b", "%c", "@count", "%second"]
        self.is_internal = name in _FUNCTIONS

    def text(self):
        self.lines += [f"%{slot} = alloca i32" for slot in "abcij"]
        self.lines.append("%second = getelementptr inbounds i32, ptr @pair, i64 1")
        for slot in "abc":
            start = "%n" if slot == "a" and self.is_internal else self.random.randrange(4)
            self.lines.append(f"store i32 {start}, ptr %{slot}")
        self.places += ["%p", "%p"] * self.is_internal
        self.statements(2, 2 if self.name == "callback" else 5)
        self.lines.append(f"ret i32 {self.operand()}")
        head = "internal i32 @{}(i32 %n, ptr %p, i32 %fuel)" if self.is_internal else "i32 @{}()"
        return f"define {head.format(self.name)} {{\n  " + "\n  ".join(self.lines) + "\n}"

    def value(self, text):
        self.lines.append(f"%v{(number := next(self.numbers))} = {text}")
        return f"%v{number}"

    def place(self):
        match self.random.randrange(14):
            case 0:
                return self.value(f"select i1 {self.test()}, ptr %c, ptr @count")
            case 1:
                index = self.value(f"and i32 {self.operand()}, 1")
                return self.value(f"getelementptr inbounds i32, ptr @pair, i32 {index}")
            case 2:
                return self.value("load ptr, ptr @kept")
        return self.random.choice(self.places)

    def operand(self):
        if self.random.random() < 0.3:
            return self.random.randrange(-2, 8)
        return self.value(f"load i32, ptr {self.place()}")

    def test(self):
        predicate = self.random.choice(_PREDICATES)
        return self.value(f"icmp {predicate} i32 {self.operand()}, {self.operand()}")

    def store(self, value):
        self.lines.append(f"store i32 {value}, ptr {self.place()}")

    def statements(self, depth, most=3):
        for _ in range(self.random.randint(1, most)):
            match self.random.choice("aaacccmobblls" if depth else "aaacm"):
                case "a":
                    operation = self.random.choice(["add nsw"] * 4 + ["add", "and", "xor", "lshr"])
                    right = 1 if operation == "lshr" else self.operand()
                    self.store(self.value(f"{operation} i32 {self.operand()}, {right}"))
                case "c":
                    self.call()
                case "m":
                    self.store(self.operand())
                case "o":
                    self.lines.append(f"call void @outside(i32 {self.operand()})")
                case "b":
                    self.branch(self.test(), lambda: self.statements(depth - 1))
                case "l":
                    self.loop("%i" if depth == 2 else "%j", depth - 1)
                case "s":
                    self.lines.append("store ptr %second, ptr @kept")

    def branch(self, test, then):
        label = f"if{next(self.numbers)}"
        self.lines += [f"br i1 {test}, label %{label}, label %{label}.end", f"{label}:"]
        then()
        self.lines += [f"br label %{label}.end", f"{label}.end:"]

    def loop(self, counter, depth):
        head = f"loop{next(self.numbers)}"
        self.lines += [f"store i32 0, ptr {counter}", f"br label %{head}", f"{head}:"]
        turn = self.value(f"load i32, ptr {counter}")
        test = self.value(f"icmp slt i32 {turn}, {self.random.randrange(4)}")
        self.lines += [f"br i1 {test}, label %{head}.body, label %{head}.end", f"{head}.body:"]
        self.store(turn)
        self.statements(depth)
        self.lines.append(f"store i32 {self.value(f'add nsw i32 {turn}, 1')}, ptr {counter}")
        self.lines += [f"br label %{head}", f"{head}.end:"]

    def call(self):
        """Each call uses up fuel, so that a recursion ends."""
        fuel = "%fuel" if self.is_internal else 2

        def make():
            callee = self.random.choice(_FUNCTIONS)
            if self.is_internal and self.random.random() < 0.7:
                callee = "h"
            if callee != self.name or self.random.random() < 0.3:
                left = self.value(f"add nsw i32 {fuel}, -1")
                pointer = self.random.choice(["%c", "%c", "@count", *self.places[6:]])
                passed = f"i32 {self.operand()}, ptr {pointer}, i32 {left}"
                self.store(self.value(f"call i32 @{callee}({passed})"))

        self.branch(self.value(f"icmp sgt i32 {fuel}, 0"), make)
