"""How each tool words each kind of fault. The first phrase found in a message decides.

Every kind of quotation mark has become `'` by then. A phrase may capture the `name` at fault,
its `owner`, the `actual` and `expected` type, and the arguments that a call `got` and should `want`.
"""

# ruff: noqa: E501

from enum import StrEnum, auto


class Kind(StrEnum):
    SYNTAX = auto()
    MODULE = auto()  # a module, package or header is not there
    NAME = auto()  # nor is a name, in scope or among a module's exports
    MEMBER = auto()  # nor is a field, method or keyword of its owner
    CYCLE = auto()  # modules import each other
    TOO_FEW = auto()
    TOO_MANY = auto()
    SIGNATURE = auto()  # a call or an override no longer fits, in some other way
    UNSET = auto()  # a value lacks a field that its type requires
    UNIMPLEMENTED = auto()  # a class or a match lacks a case that its type requires
    TYPE = auto()
    UNUSED = auto()
    ECHO = auto()  # usually follows from another error in the same file
    ASSERTION = auto()
    LINT = auto()
    OTHER = auto()


NAME = r"(?P<name>[^\s']+)"
WORD = r"\b(?P<name>[\w$.]++)"
OWNER = r"(?P<owner>[^']+)"
ACTUAL = r"(?P<actual>[^']+)"
EXPECTED = r"(?P<expected>[^']+)"

# One phrase a line reads best as a table.
# fmt: off
_JAVASCRIPT = (
    (Kind.NAME, rf"module '{OWNER}' does not provide an export named '{NAME}'"),
    (Kind.NAME, rf"Named export '{NAME}' not found"),
    (Kind.NAME, rf"No '{NAME}' export is defined on the '{OWNER}' mock"),
    (Kind.NAME, rf"''{OWNER}'' has no exported member (?:named )?'{NAME}'"),
    (Kind.NAME, rf"''{OWNER}'' declares '{NAME}' locally"),
    (Kind.NAME, rf"has no exported member '{NAME}'"),
    (Kind.NAME, rf"Cannot find (?:name|namespace) '{NAME}'"),
    (Kind.NAME, rf"No value exists in scope for the shorthand property '{NAME}'"),
    (Kind.NAME, rf"ReferenceError[^:]*: {NAME} is not defined"),
    (Kind.MODULE, rf"Cannot find (?:module|package) '{NAME}'"),
    (Kind.MODULE, rf"(?:Failed to resolve import|resolve path to module) '{NAME}'"),
    (Kind.MODULE, rf"(?:Failed to load url|Could not locate module) {NAME}"),
    (Kind.MEMBER, rf"Property '{NAME}' does not exist (?:on type '{OWNER}'|in the provided)"),
    (Kind.MEMBER, rf"and '{NAME}' does not exist in type '{OWNER}'"),
    (Kind.MEMBER, rf"but '{NAME}' does not exist in type '{OWNER}'"),
    (Kind.MEMBER, rf"Property '{NAME}' is (?:private|protected) .*?class '{OWNER}'"),
    (Kind.NAME, r"TypeError[^:]*: \(0 ?, [\w$]+\.(?P<name>[\w$]+)\) is not a (?:function|constr)"),
    (Kind.NAME, r"TypeError[^:]*: (?:_[\w$]+\.)?(?P<name>[\w$]+) is not a (?:function|constructor)"),
    (Kind.TYPE, r"\.(?:to(?:Fixed|(?:Upp|Low)erCase)|trim|split|map|filter|reduce|forEach|then) is not a f"),
    (Kind.MEMBER, r"TypeError[^:]*: (?:.*\)|(?P<owner>\S+))\.(?P<name>[\w$]+) is not a (?:function|constr)"),
    (Kind.TOO_FEW, r"Expected (?:at least )?(?P<want>\d+)\S* arguments?, but got (?P<got>\d+)"),
    (Kind.UNIMPLEMENTED, rf"incorrectly implements \w+ '{OWNER}'(?:.*?Property '{NAME}' is m)?"),
    (Kind.UNIMPLEMENTED, rf"implement inherited abstract member '?{NAME}'? from class '{OWNER}'"),
    (Kind.UNSET, rf"Property '{NAME}' is missing in type .* required in type '{OWNER}'"),
    (Kind.UNSET, rf"missing the following properties from type '{OWNER}': (?P<name>\w+)"),
    (Kind.SIGNATURE, rf"Property '{NAME}' in type .* to the same property in base type"),
    (Kind.TYPE, rf"ype '{ACTUAL}' is not assignable to (?:parameter of )?type '{EXPECTED}'"),
    (Kind.TYPE, rf"types '{ACTUAL}' and '{EXPECTED}'"),
    (Kind.UNUSED, rf"'{NAME}' is (?:declared|defined|assigned a value) but (?:its|never)"),
    (Kind.UNUSED, r"^TS619[28]:"),
    (Kind.ECHO, r"^TS(?:70\d\d|18046|2571|411[23]):"),
    (Kind.TYPE, r"^TS(?:2322|2345|2349|235[1-6]|236\d|2488|253[123]|2769|2801|1804[789]):"),
    (Kind.SYNTAX, r"^TS(?:1(?:00\d|01\d|068|109|11\d|12\d|13\d|14\d|16\d|38\d|43\d|472)|170\d\d):"),
    (Kind.SYNTAX, r"^Parsing error|Transform failed|Parse failure|invalid JS syntax|PARSE_ERROR"),
)

_PYTHON = (
    (Kind.CYCLE, r"most likely due to a circular import"),
    (Kind.MODULE, rf"(?:No module named|stub for module named) '{NAME}'"),
    (Kind.MODULE, rf"Import '{NAME}' could not be resolved|Skipping analyzing '(?P<name2>[^']+)'"),
    (Kind.NAME, rf"cannot import name '{NAME}' from '{OWNER}'"),
    (Kind.NAME, rf"[Mm]odule '{OWNER}' has no attribute '{NAME}'"),
    (Kind.NAME, rf"<module '{OWNER}'.* does not have the attribute '{NAME}'"),
    (Kind.NAME, rf"(?:Module has no attribute|Undefined name|^fixture|E   fixture) '{NAME}'"),
    (Kind.NAME, rf"'{NAME}' is (?:not defined|unknown import symbol|not a known attribute of mod)"),
    (Kind.TYPE, r"Item '(?P<actual>None)' of|'(?P<actual2>None)Type' object|attribute of '(?P<expected>None)'"),
    (Kind.MEMBER, rf"'{OWNER}' (?:object )?has no attribute '{NAME}'"),
    (Kind.MEMBER, rf"(?:has no|does not have the) attribute '{NAME}'"),
    (Kind.MEMBER, rf"Cannot (?:access|assign to) attribute '{NAME}' for class '{OWNER}'"),
    (Kind.MEMBER, rf"\b(?P<owner>[\w.]++)\(\) got an unexpected keyword argument '{NAME}'"),
    (Kind.MEMBER, rf"Unexpected keyword argument '{NAME}'(?: for '{OWNER}')?"),
    (Kind.MEMBER, r"^AttributeError: (?P<name>\w+)$"),
    (Kind.MEMBER, rf"No parameter named '{NAME}'"),
    (Kind.MEMBER, rf"TypedDict '{OWNER}' has no key '{NAME}'"),
    (Kind.TOO_FEW, rf"{WORD}\(\) missing \d+ required"),
    (Kind.TOO_MANY, rf"{WORD}\(\) (?:takes .* (?:were|was) given|takes no arg|got multiple values)"),
    (Kind.TOO_FEW, rf"Missing (?:positional|named) arguments? .*(?:call to|for) '{NAME}'"),
    (Kind.TOO_FEW, rf"Too few arguments(?: for '{NAME}')?"),
    (Kind.TOO_MANY, rf"Too many (?:positional )?arguments(?: for '{NAME}')?"),
    (Kind.TOO_FEW, r"Arguments? missing for parameter|Expected \d+ more positional"),
    (Kind.TOO_MANY, r"Expected \d+ positional argument"),
    (Kind.UNIMPLEMENTED, r"instantiate abstract class '?(?P<owner>\w+)(?:.* (?:methods?|attributes?) '?(?P<name>\w+))?"),
    (Kind.SIGNATURE, rf"(?:Signature of|Method) '{NAME}' (?:incompatible with super|overrides cl)"),
    (Kind.TYPE, rf"incompatible type '{ACTUAL}'; expected '{EXPECTED}'"),
    (Kind.TYPE, rf"(?:got|expression has type) '{ACTUAL}', [a-z ]+ '{EXPECTED}'"),
    (Kind.TYPE, rf"ype '{ACTUAL}' (?:is not assignable|cannot be assigned) to .*?type '{EXPECTED}'"),
    (Kind.TYPE, rf"[Uu]nsupported operand type.*?'{ACTUAL}' and '{EXPECTED}'"),
    (Kind.TYPE, rf"not supported between instances of '{ACTUAL}' and '{EXPECTED}'"),
    (Kind.TYPE, rf"TypeError: '{ACTUAL}' object is not|^TypeError: (?!Cannot (?:read|set|destr))"),
    (Kind.UNUSED, rf"'{NAME}' (?:imported but unused|is assigned to but never|is not accessed)"),
    (Kind.ECHO, r"\[(?:no-any-\w+|no-untyped-call|has-type|unused-ignore)\]$|\(reportUnknown"),
    (
        Kind.TYPE,
        r"\[(?:arg-type|assignment|return-value|operator|index|union-attr|call-overload|misc"
        r"|(?:list|dict|typeddict)-item|str-format|type-var|comparison-overlap)\]$"
        r"|\(report(?:Argument|Assignment|Return|Operator|Index|Call|Optional|GeneralType)\w+\)$",
    ),
    (Kind.SYNTAX, r"^(?:Syntax|Indentation|Tab)Error: (?!.*JSON)|\[syntax\]$|^invalid-syntax|^E999"),
    (Kind.SYNTAX, r"was not closed$|^Expected (?:expression|indented block|'.')$|^Unindent not"),
)

_GO = (
    (Kind.CYCLE, r"import cycle not allowed"),
    (Kind.MODULE, r"(?:module provid(?:es|ing) package|could not import|cannot find package) '?(?P<name>[^\s';:]+)"),
    (Kind.MODULE, rf"^package {NAME} is not in (?:std|GOROOT)"),
    (Kind.NAME, rf"^undefined: {NAME}"),
    (Kind.MEMBER, r"undefined \(type (?P<owner>.+?) has no field or method (?P<name>\w+)"),
    (Kind.MEMBER, r"unknown field (?P<name>\w+) in struct literal(?: of type (?P<owner>\S+))?"),
    (Kind.TOO_FEW, rf"not enough arguments in call to {NAME}"),
    (Kind.TOO_MANY, rf"too many arguments in call to {NAME}"),
    (Kind.TOO_FEW, rf"too few values in struct literal of type {NAME}"),
    (Kind.TOO_MANY, rf"too many values in struct literal of type {NAME}"),
    (Kind.UNIMPLEMENTED, r"not implement (?P<owner>\S+) \((?:missing|wrong type for) method (?P<name>\w+)"),
    (Kind.TYPE, r"^cannot use .*? (?:type (?P<actual>[^\s)]+)|untyped (?P<actual2>\w+) constant[^)]*)\) as (?P<expected>\S+)"),
    (Kind.TYPE, r"mismatched types (?:untyped )?(?P<actual>\S+) and (?:untyped )?(?P<expected>[^\s)]+)"),
    (Kind.TYPE, r"of wrong type (?P<actual>\S+)|^(?:assignment mismatch|multiple-value|invalid (?:op|arg))"),
    (Kind.TYPE, r"^(?:too many|not enough) return values|^cannot (?:use|convert|range)|used as value"),
    (Kind.UNUSED, rf"declared and not used: {NAME}|^'?(?P<name2>[^\s']+)'? \w+ and not used"),
    (Kind.SYNTAX, r"^syntax error|^missing ',' "),
)

_RUST = (
    (Kind.NAME, rf"^E0603: [a-z ]+ '{NAME}' is private"),
    (Kind.NAME, rf"unresolved imports? '{NAME}'.*: no '\w+' in "),
    (Kind.MODULE, r"unresolved imports? '(?P<name>[\w:]+)'"),
    (Kind.MODULE, rf"(?:could not find|not found for module|module or (?:unlinked )?crate) '{NAME}'"),
    (Kind.NAME, rf"(?:cannot find [a-z ,]+|use of undeclared type) '{NAME}'"),
    (Kind.MEMBER, rf"no (?:field|[a-z ,]+ named) '{NAME}' (?:on type|found for [a-z ]+) '{OWNER}'"),
    (Kind.MEMBER, rf"(?:struct|variant) '{OWNER}' (?:has no|does not have a) field named '{NAME}'"),
    (Kind.MEMBER, rf"'{NAME}' (?:is not a member of trait|of struct) '{OWNER}'"),
    (Kind.TOO_FEW, r"takes (?P<want>\d+) arguments? but (?P<got>\d+) arguments? w"),
    (Kind.UNSET, rf"missing fields? '{NAME}'.*? in initializer of '{OWNER}'"),
    (Kind.UNIMPLEMENTED, rf"(?:not all trait items implemented, missing|exhaustive patterns): '{NAME}'"),
    (Kind.SIGNATURE, rf"^E0(?:050|053): method '{NAME}'"),
    (Kind.TYPE, rf"^E0308: .*expected '{EXPECTED}', found '{ACTUAL}'"),
    (Kind.TYPE, r"^E0(?:277|308|368|369|600|604|605|606|608|614):"),
    (Kind.ECHO, r"^E028[23]:"),
    (Kind.UNUSED, rf"^unused (?:variable|imports?|parameter):? '{NAME}'|'(?P<name2>\w+)' is never"),
    (Kind.SYNTAX, r"^expected (?:one of|expression|item|identifier|pattern|type,|'\W+')|(?:unclosed|closing) delimiter"),
)

_JAVA = (
    (Kind.MODULE, rf"^package {NAME} does not exist"),
    (Kind.MEMBER, r"find symbol symbol: (?:method|variable) (?P<name>\w+).* location: (?:variable \w+ of type|class|interface) (?P<owner>\S+)"),
    (Kind.NAME, r"find symbol.*? symbol: (?:\w+ )?(?P<name>\w+)"),
    (Kind.MEMBER, r"^(?P<name>\w+)\S* (?:has \w+ access|is not public) in (?P<owner>[\w.]+)"),
    (Kind.TYPE, r"(?:incompatible types|argument mismatch)[:;] (?:possible lossy conversion from )?(?P<actual>\S+) (?:cannot be converted )?to (?P<expected>\S+)"),
    (Kind.TOO_FEW, r"^(?:method|constructor) (?P<name>\w+) in .* required: (?P<want>.*) found: (?P<got>.*) reason:"),
    (Kind.SIGNATURE, r"no suitable (?:method|constructor) found for (?P<name>\w+)"),
    (Kind.UNIMPLEMENTED, r"not override abstract method (?P<name>\w+)\(.*\) in (?P<owner>\S+)"),
    (Kind.SIGNATURE, r"^(?P<name>\w+)\(.*\) in \S+ cannot (?:implement|override)"),
    (Kind.ECHO, r"does not override or implement a method|^static import only from|^cannot find symbol"),
    (Kind.TYPE, r"^(?:incompatible|incomparable|bad operand) type|cannot be dereferenced|^for-each not"),
    (Kind.SYNTAX, r"^(?:'.'|<identifier>|class, interface).{0,30} expected$|^illegal (?:start|character)|^reached end of file|^not a statement|^unclosed "),
)

_C = (
    (Kind.MODULE, r"^(?P<name>\S+\.h\w*): No such file|^'(?P<name2>\S+\.h\w*)' file not found"),
    (Kind.MODULE, rf"No rule to make target '{NAME}'"),
    (Kind.NAME, r"undefined references? to '(?P<name>[\w:~]+)"),
    (Kind.NAME, rf"'{NAME}' (?:undeclared|was not declared|has not been declared|does not name a)"),
    (Kind.NAME, rf"(?:declaration of function|unknown type name|undeclared \w+) '{NAME}'"),
    (Kind.NAME, r"(?:undefined|incomplete) type '(?:const )?(?:struct |class )?(?P<name>\w+)"),
    (Kind.MEMBER, rf"'{OWNER}'(?: \{{aka '[^']*'\}})? has no (?:non-static data )?member named '{NAME}'"),
    (Kind.MEMBER, rf"'{NAME}' is not a member of '{OWNER}'"),
    (Kind.MEMBER, rf"no member named '{NAME}' in '{OWNER}'"),
    (Kind.TOO_FEW, r"too few arguments to function(?: '(?:[^'(]* \**)?(?P<name>[\w:]+))?"),
    (Kind.TOO_MANY, r"too many arguments to function(?: '(?:[^'(]* \**)?(?P<name>[\w:]+))?"),
    (Kind.SIGNATURE, r"(?:no matching function for call to|conflicting types for|no declaration matches) '(?:[^'(]* \**)?(?P<name>[\w:]+)"),
    (Kind.ECHO, r"in something not a structure|^template argument \d+ is invalid|^storage size of|has initializer but incomplete|^excess elements|-Werror=(?:return-type|int-conversion)"),
    (Kind.TYPE, rf"(?:cannot convert|conversion from) '{ACTUAL}'.*? to (?:[a-z-]+ type )?'{EXPECTED}'"),
    (Kind.TYPE, rf"in '{NAME}', which is of non-class type '{ACTUAL}'"),
    (Kind.TYPE, r"incompatible (?:pointer )?type|^invalid (?:operands|type argument|initializ)|^no match for|could not convert|-Werror=format"),
    (Kind.SYNTAX, r"^expected .*(?:before|at end of input)|^expected '\W+'|^missing terminating|^stray "),
)

_MSBUILD = (
    (Kind.NAME, rf"^(?:CS0103|CS0246|CS0234|C2065|C3861): [^']*'{NAME}'"),
    (Kind.MEMBER, rf"^CS(?:1061|0117): '{OWNER}' does not contain a definition for '{NAME}'"),
    (Kind.MEMBER, rf"^C2039: '{NAME}': is not a member of '{OWNER}'"),
    (Kind.TOO_FEW, r"^CS7036: .* of '(?P<name>[\w.]+)"),
    (Kind.SIGNATURE, rf"^(?:CS1501|CS1729|C2660): [^']*'{NAME}'"),
    (Kind.UNIMPLEMENTED, r"^CS053[45]: .* member '(?P<owner>[\w.]+)\.(?P<name>\w+)"),
    (Kind.TYPE, rf"^CS(?:0029|0266|1503): .*convert (?:from|type) '{ACTUAL}' to '{EXPECTED}'"),
    (Kind.SYNTAX, r"^(?:CS1(?:00[1-3]|02[26]|51[349]|525)|C2059|C214[36]):"),
)

_ANY_TOOL = (
    (
        Kind.ASSERTION,
        r"Assertion|^assert|ComparisonFailure|expect\(|^Failed: |\bwant\b|\b[Ee]xpected\b|\bgot\b"
        r"|^Error: (?:Not equal|Should be|Snapshot)|did not panic",
    ),
    (Kind.LINT, r"^(?P<name>[A-Z]{1,5}\d{3,4})\b|\[(?P<name2>[@a-zA-Z][\w/@=-]+)\]$"),
)
# fmt: on

PHRASES = (*_JAVASCRIPT, *_PYTHON, *_GO, *_RUST, *_JAVA, *_C, *_MSBUILD, *_ANY_TOOL)
