//! The x86-64 CPUs that code is added for, and how a program finds out which one it runs on.

use crate::llvm::{Block, Builder, IntPredicate, Opcode, Type, Unit, Value};

/// A set of features that each later level includes.
#[derive(PartialEq, Eq, Debug)]
pub struct Level {
    /// Its name in symbols and in remarks.
    pub name: &'static str,
    /// What [`emit_rank`] gives on a CPU that has this level and no later one.
    pub rank: u8,
    /// The width of its vectors.
    pub vector_bits: u32,
    /// A function with this feature does not gain from the level.
    pub main_feature: &'static str,
    /// What its code may use, beside what these imply.
    pub features: &'static str,
    /// The CPU that its code is tuned for.
    pub tuning: &'static str,
    needs: Bits,
}

/// Bits of `cpuid`'s leaf 1 in `ecx`, of leaf 7 in `ebx` and `ecx`, of leaf `0x80000001` in `ecx`, and of `XCR0`,
/// which tells the registers that the system saves.
type Bits = [u32; 5];

/// The rank of a CPU that has no level. Zero means that it has not been asked.
pub const BASELINE: u8 = 1;
/// The name for the CPU that a function is compiled for.
pub const BASELINE_NAME: &str = "baseline";

const OSXSAVE: u32 = 1 << 27;
/// SSE3, SSSE3, SSE4.1, SSE4.2, POPCNT and AVX; BMI, AVX2 and BMI2; LZCNT.
const AVX2: Bits = [1 | 1 << 9 | 1 << 19 | 1 << 20 | 1 << 23 | 1 << 28, 1 << 3 | 1 << 5 | 1 << 8, 0, 1 << 5, 0x06];
/// FMA and F16C; AVX-512 F, DQ, CD, BW and VL; VBMI2, which marks the CPUs that keep their clock speed on 512 bits.
const AVX512: Bits = [1 << 12 | 1 << 29, 1 << 16 | 1 << 17 | 1 << 28 | 1 << 30 | 1 << 31, 1 << 6, 0, 0xe0];

/// The levels, from the narrowest. AVX2 goes without FMA, so that it rounds as SSE2 does.
pub static LEVELS: [Level; 2] = [
    Level {
        name: "avx2",
        rank: 2,
        vector_bits: 256,
        main_feature: "+avx2",
        features: "+avx2,+bmi,+bmi2,+lzcnt,+popcnt",
        tuning: "x86-64-v3",
        needs: AVX2,
    },
    Level {
        name: "avx512",
        rank: 3,
        vector_bits: 512,
        main_feature: "+avx512f",
        features: if cfg!(feature = "llvm19") {
            "+avx512bw,+avx512cd,+avx512dq,+avx512vl,+bmi,+bmi2,+lzcnt,+popcnt,+evex512"
        } else {
            "+avx512bw,+avx512cd,+avx512dq,+avx512vl,+bmi,+bmi2,+lzcnt,+popcnt"
        },
        tuning: "x86-64-v4",
        needs: AVX512,
    },
];

/// The routine that asks the CPU. Each module has its own, so nothing must be linked.
const ASK_CPU: &str = "argvec.ask_cpu";
/// The `asm` that calls it: `call *%rax`, in a spelling that both syntaxes share.
const CALL: &str = ".byte 0xff, 0xd0";
/// The byte in which it leaves the answer.
pub const CPU_RANK: &str = "argvec.cpu_rank";

/// Emits what gives the rank of the CPU, as a byte. The first run asks the CPU. Threads that race
/// to do so all store the same value.
pub fn emit_rank(unit: &Unit, builder: &Builder, label: impl Fn(&str) -> Block) -> Value {
    let byte = builder.word.int(8);
    let found = unit.find_routine(ASK_CPU, byte).and_then(|entry| Some((entry, stored_variable(entry)?)));
    let (routine, variable) = found.unwrap_or_else(|| define_routine(unit, byte));
    let (start, ask, known) = (builder.block(), label("ask"), label("known"));
    let stored = builder.load(byte, variable, 1);
    stored.make_racing();
    builder.branch(builder.compare(IntPredicate::EQ, stored, byte.zero()), ask, known).weigh_branch(1, 1 << 20);
    builder.move_to_end(ask);
    // With a plain call here, the original loop would have to set up a stack frame even for the shortest run.
    let constraints = "={ax},0,~{r10},~{r11},~{flags}";
    let address = builder.resize(routine.function(), builder.word);
    let asked = builder.resize(builder.assembly(CALL, constraints, builder.word, &[address], true), byte);
    builder.jump(known);
    builder.move_to_end(known);
    let rank = builder.phi(byte);
    rank.add_incoming(stored, start);
    rank.add_incoming(asked, ask);
    rank
}

/// Whether `instruction` is the `asm` that calls the routine.
pub fn asks_cpu(instruction: Value) -> bool {
    let names_routine = |address: Value| address.uses().any(|named| named.name().starts_with(ASK_CPU));
    instruction.calls_assembly() && instruction.operands().any(names_routine)
}

/// A linker may have renamed the routine's variable. The store is at the end of every path.
fn stored_variable(entry: Block) -> Option<Value> {
    let blocks = std::iter::successors(Some(entry), |block| block.successors().next()).take(8);
    blocks.flat_map(Block::instructions).find(|store| store.is(Opcode::LLVMStore)).map(|store| store.operand(1))
}

/// Returns the routine's entry and its variable.
fn define_routine(unit: &Unit, byte: Type) -> (Block, Value) {
    let (variable, end) = (unit.add_variable(CPU_RANK, byte), unit.add_routine(ASK_CPU, byte, "x86-64"));
    let (builder, int) = (Builder::before(end, None), byte.int(32));
    let (entry, number) = (builder.block(), |value: u32| int.constant(value.into()));
    let has_all =
        |bits: Value, wanted: u32| builder.compare(IntPredicate::EQ, builder.and(bits, number(wanted)), number(wanted));
    let cpuid = |leaf: u32| {
        let constraints = "={ax},={bx},={cx},={dx},0,2";
        let all = builder.assembly("cpuid", constraints, int.structure(&[int; 4]), &[number(leaf), number(0)], false);
        [0, 1, 2].map(|register| builder.unpack(all, register))
    };
    let ([last_leaf, ..], [.., basic], [_, wide, wider], [.., extended]) =
        (cpuid(0), cpuid(1), cpuid(7), cpuid(0x8000_0001));
    // A leaf past the last gives another's bits, and `xgetbv` traps unless the system has turned it on.
    let has_leaf = builder.compare(IntPredicate::UGE, last_leaf, number(7));
    let (read, skip) = end.fork_before(builder.and(has_leaf, has_all(basic, OSXSAVE)));
    builder.move_before(read);
    let low = builder.assembly("xgetbv", "={ax},{cx},~{dx}", int, &[number(0)], false);
    builder.move_before(end);
    let saved = builder.phi(int);
    for (value, jump) in [(low, read), (number(0), skip)] {
        saved.add_incoming(value, jump.block().expect("the jump ends an arm"));
    }
    let (mut rank, mut has_level) = (byte.constant(BASELINE.into()), byte.int(1).constant(1));
    for level in &LEVELS {
        let needs = [basic, wide, wider, extended, saved].into_iter().zip(level.needs).filter(|need| need.1 != 0);
        has_level = needs.fold(has_level, |all, (bits, wanted)| builder.and(has_all(bits, wanted), all));
        rank = builder.select(has_level, byte.constant(level.rank.into()), rank);
    }
    builder.store(rank, variable, 1).make_racing();
    end.set_operand(0, rank);
    (entry, variable)
}
