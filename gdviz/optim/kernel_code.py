"""Statements as LLVM's assembly, and that as code for this machine. llvmlite is imported on the first compile.

Nothing is reordered or fused, and functions are those of Python's own C library, so the code gives the Python loop's
numbers to the last bit. As in `formula.compiling`, no typed text reaches it.
"""

import ctypes
import struct
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from typing import Any, NamedTuple

from gdviz.formula.compiling import Statement

_ARITHMETIC = {"+": "fadd", "-": "fsub", "*": "fmul", "/": "fdiv"}
_PREDICATES = {"<": "olt", "<=": "ole", ">": "ogt", ">=": "oge", "==": "oeq", "!=": "une"}
_INTRINSICS = {"sqrt": "sqrt", "abs": "fabs", "floor": "floor", "fma": "fma"}
_COMPOSED = ("neg", "and", "or", "if", "choose", "max", "min", "sign", "times", "reciprocal", "quotient")
_EXACT = {*_ARITHMETIC, *_PREDICATES, *_INTRINSICS, *_COMPOSED}
# Calls a function on the lanes whose bits are set. A function of one argument ignores the second.
_EACH = """define internal void @each(ptr %function, ptr %first, ptr %second, i64 %lanes) noinline nounwind {
entry:
br label %loop
loop:
%left = phi i64 [%lanes, %entry], [%rest, %call]
%is.done = icmp eq i64 %left, 0
br i1 %is.done, label %end, label %call
call:
%lane = call i64 @llvm.cttz.i64(i64 %left, i1 true)
%u.at = getelementptr double, ptr %first, i64 %lane
%v.at = getelementptr double, ptr %second, i64 %lane
%u = load double, ptr %u.at
%v = load double, ptr %v.at
%result = call double %function(double %u, double %v)
store double %result, ptr %u.at
%less = sub i64 %left, 1
%rest = and i64 %left, %less
br label %loop
end:
ret void
}
declare i64 @llvm.cttz.i64(i64, i1)"""


def calls_library(statement: Statement) -> bool:
    """NumPy's own exp or pow may differ from the C library's in the last bit. Plain arithmetic cannot."""
    return statement.op not in _EXACT


class Value(NamedTuple):
    type: str
    name: str

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


class Assembly:
    """The body of one function. Names are numbers, and so cannot come from the user."""

    def __init__(self) -> None:
        self.lines, self.block = ["entry:"], "entry"
        self.declarations: dict[str, None] = {}

    def put(self, kind: str, instruction: str) -> Value:
        self.lines.append(f"%r{len(self.lines)} = {instruction}")
        return Value(kind, f"%r{len(self.lines) - 1}")

    def begin(self, block: str, condition: Value | None = None, otherwise: str = "", is_rare: bool = False) -> None:
        """Goes on to a new block, unless the condition fails."""
        jump = f"br {condition}, label %{block}, label %{otherwise}" if condition else f"br label %{block}"
        self.lines += [f'{jump}, !prof !{{!"branch_weights", i32 1, i32 999}}' if is_rare else jump, f"{block}:"]
        self.block = block

    def phi(self, first: Value, before: str) -> Value:
        """A variable of a loop, to which `carry` gives its later values."""
        return self.put(first.type, f"phi {first.type} [{first.name}, %{before}]")

    def carry(self, phi: Value, value: Value, block: str = "") -> None:
        self.lines[int(phi.name[2:])] += f", [{value.name}, %{block or self.block}]"

    def integer(self, op: str, first: Value, second: object) -> Value:
        return self.put("i1" if op.startswith("icmp") else first.type, f"{op} {first}, {second}")

    def at(self, base: Value, index: Value | int, stride: int = 1) -> Value:
        place = index if isinstance(index, Value) else f"i64 {index}"
        return self.put("ptr", f"getelementptr [{stride} x double], {base}, {place}")

    def store(self, value: Value, place: Value) -> None:
        self.lines.append(f"store {value}, {place}, align 8")

    def module(self, arguments: list[Value]) -> str:
        head = f"define void @kernel({', '.join(map(str, arguments))}) nounwind {{"
        return "\n".join([head, *self.lines, "ret void", "}", *self.declarations])


class Lanes:
    """The language's operations, on `width` runs at once."""

    def __init__(self, code: Assembly, width: int) -> None:
        self.code, self.width = code, width
        self.real, self.flag = (f"<{width} x {kind}>" if width > 1 else kind for kind in ("double", "i1"))
        self._scratch = [code.put("ptr", f"alloca {self.real}") for _ in range(2 if width > 1 else 0)]
        self.live = Value("i64", "1")
        """A bit for each lane whose run goes on."""

    def number(self, value: Value | float) -> Value:
        if not isinstance(value, Value):
            bits = f"0x{struct.pack('>d', value).hex()}"
            return Value(self.real, f"splat (double {bits})" if self.width > 1 else bits)
        return value if value.type == self.real else self.code.put(self.real, f"uitofp {value} to {self.real}")

    def condition(self, value: Value | float) -> Value:
        return value if isinstance(value, Value) and value.type == self.flag else self("!=", value, 0.0)

    def spread(self, single: Value) -> Value:
        if self.width == 1:
            return single
        first = self.code.put(self.real, f"insertelement {self.real} poison, {single}, i32 0")
        return self.code.put(
            self.real, f"shufflevector {first}, {self.real} poison, <{self.width} x i32> zeroinitializer"
        )

    def load(self, place: Value) -> Value:
        return self.code.put(self.real, f"load {self.real}, {place}, align 8")

    def bits(self, flags: Value) -> Value:
        packed = self.code.put(f"i{self.width}", f"bitcast {flags} to i{self.width}")
        return self.code.put("i64", f"zext {packed} to i64")

    def __call__(self, op: str, *operands: Value | float) -> Value:
        put = self.code.put
        if op in ("and", "or"):
            first, second = map(self.condition, operands)
            return put(self.flag, f"{op} {first}, {second.name}")
        if op in ("if", "choose"):
            # The second chooses between conditions, which then need not become numbers.
            yes, no = map(self.number if op == "if" else self.condition, operands[1:])
            return put(yes.type, f"select {self.condition(operands[0])}, {yes}, {no}")
        numbers = list(map(self.number, operands))
        u, v = numbers[0], numbers[-1]
        match op:
            case _ if op in _ARITHMETIC:
                return put(self.real, f"{_ARITHMETIC[op]} {u}, {v.name}")
            case _ if op in _PREDICATES:
                return put(self.flag, f"fcmp {_PREDICATES[op]} {u}, {v.name}")
            case _ if op in _INTRINSICS:
                name = f"{self.real} @llvm.{_INTRINSICS[op]}.{f'v{self.width}' if self.width > 1 else ''}f64"
                self.code.declarations[f"declare {name}({', '.join(each.type for each in numbers)})"] = None
                result = put(self.real, f"call {name}({', '.join(map(str, numbers))})")
                # Python's floor goes through an integer, which has no −0.
                return self("+", result, 0.0) if op == "floor" else result
            case "reciprocal":
                is_moderate = self("and", self(">", u, 2.0**-100), self("<", u, 2.0**100))
                return self("if", is_moderate, self("/", 1.0, u), float("nan"))
            case "quotient":
                return self._quotient(*numbers)
            case "neg":
                return put(self.real, f"fneg {u}")
            case "max" | "min":
                return self("if", self("or", self(">=" if op == "max" else "<=", u, v), self("!=", u, u)), u, v)
            case "sign":
                return self("if", self(">", u, 0.0), 1.0, self("if", self("<", u, 0.0), -1.0, self("abs", u)))
            case "times":
                return self("if", self("or", self("==", u, 0.0), self("==", v, 0.0)), 0.0, self("*", u, v))
            case "hypot":
                return self._hypot(self("abs", u), self("abs", v))
            case "power unless":
                return self._unless(self("==", u, 0.0), self.number(0.0), lambda: self("^", *numbers[1:]))
        return self._called("pow" if op == "^" else op, u, v)

    def _called(self, name: str, u: Value, v: Value) -> Value:
        # By its address, so that LLVM cannot swap it for another that rounds differently.
        function = f"inttoptr (i64 {_address(name)} to ptr)"
        if self.width == 1:
            return self.code.put("double", f"call double {function}({u}, {v})")
        first, second = self._scratch[0], self._scratch[u != v]
        for value, place in {u: first, v: second}.items():
            self.code.store(value, place)
        self.code.declarations[_EACH] = None
        self.code.lines.append(f"call void @each(ptr {function}, {first}, {second}, {self.live})")
        return self.load(first)

    def _unless(self, is_needed: Value, usual: Value, work: Callable[[], Value]) -> Value:
        """`usual`, or what `work` makes, which is jumped over unless it is needed."""
        code, before, name = self.code, self.code.block, f"needed{len(self.code.lines)}"
        code.begin(name, is_needed, f"{name}.end", is_rare=True)
        result = work()
        code.begin(f"{name}.end")
        code.carry(either := code.phi(usual, before), result, name)
        return either

    def _quotient(self, u: Value, divisor: Value, reciprocal: Value) -> Value:
        """u/divisor to the last bit, and sooner, given a divisor that all the lanes share."""
        if self.width == 1:
            # A single run waits for each division, and a bias correction soon becomes 1.
            return self._unless(self("!=", divisor, 1.0), u, lambda: self("/", u, divisor))
        # Algorithm 1 of Brisebarre, Muller and Raina (2004) is exact but for underflow, or overflow to NaN.
        rough = self("*", u, reciprocal)
        quick = self("fma", self("neg", self("fma", rough, divisor, self("neg", u))), reciprocal, rough)
        is_safe = self(">", self("abs", quick), 2.0**-800)
        unsafe = self.code.integer("and", self.code.integer("xor", self.bits(is_safe), -1), self.live.name)
        return self._unless(self.code.integer("icmp ne", unsafe, 0), quick, lambda: self("/", u, divisor))

    def _hypot(self, u: Value, v: Value) -> Value:
        """Python's is correctly rounded, and the C library's is not. This is Borges's correction (arXiv:1904.09481)."""
        most, least = self("max", u, v), self("min", u, v)
        scale = self("if", self(">", most, 2.0**300), 2.0**-600, self("if", self("<", most, 2.0**-300), 2.0**600, 1.0))
        a, b = self("*", most, scale), self("*", least, scale)
        root = self("sqrt", self("fma", a, a, self("*", b, b)))
        square, a_square = self("*", root, root), self("*", a, a)
        excess = self("fma", self("neg", b), b, self("-", square, a_square))
        excess = self("+", excess, self("fma", root, root, self("neg", square)))
        excess = self("-", excess, self("fma", a, a, self("neg", a_square)))
        length = self("/", self("-", root, self("/", excess, self("+", root, root))), scale)
        is_infinite = self("or", self("==", u, float("inf")), self("==", v, float("inf")))
        return self("if", is_infinite, float("inf"), self("if", self("==", most, 0.0), 0.0, length))


@cache
def _address(name: str) -> int | None:
    library = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)
    return ctypes.cast(getattr(library, name), ctypes.c_void_p).value


@cache
def _host() -> tuple[Any, str]:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    # Where the processor has no instruction for these, LLVM calls them.
    for name in ("fma", "floor"):
        llvm.add_symbol(name, _address(name))
    try:
        return llvm, llvm.get_host_cpu_features().flatten()
    except RuntimeError:
        return llvm, ""


def register_width() -> int:
    """How many numbers one of this processor's vector registers holds."""
    features = _host()[1].split(",")
    return 8 if "+avx512f" in features else 4 if "+avx" in features else 2


def divides_slowly() -> bool:
    """Beside a few fused multiplications. That is so on x86, and not on Arm."""
    return "+fma" in _host()[1].split(",")


def _target_machine(effort: int) -> Any:
    llvm, features = _host()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(llvm.get_host_cpu_name(), features, opt=effort, jit=True)


_kept_machine = cache(_target_machine)


class MachineCode:
    """A call takes the module's arguments and releases the GIL. The code is freed with this object."""

    def __init__(self, module: str, arguments: list[Value], is_optimized: bool) -> None:
        engine = Future[Any]()

        def work() -> None:
            try:
                engine.set_result(self._compiled(module, is_optimized))
            except Exception as error:
                engine.set_exception(error)

        # LLVM needs more stack than a QThread has on macOS. A pool would refuse once the main thread has ended.
        threading.Thread(target=work).start()
        self._engine = engine.result()
        kinds = {"ptr": ctypes.c_void_p, "i64": ctypes.c_int64}
        signature = ctypes.CFUNCTYPE(None, *(kinds[each.type] for each in arguments))
        self._function = signature(self._engine.get_function_address("kernel"))

    def __call__(self, *arguments: int | None) -> None:
        self._function(*arguments)

    @staticmethod
    def _compiled(text: str, is_optimized: bool) -> Any:
        llvm, machine = _host()[0], _kept_machine(1 if is_optimized else 0)
        head = f'target datalayout = "{machine.target_data}"\ntarget triple = "{machine.triple}"\n'
        # A context never frees its constants, so each module has its own.
        with llvm.create_context() as context, llvm.parse_assembly(head + text, context) as module:
            module.verify()
            code = machine.emit_object(module)
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(head), _target_machine(0))
        engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        engine.finalize_object()
        return engine
