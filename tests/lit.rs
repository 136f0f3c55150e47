//! Runs `llvm-tests/` under lit.

mod tools;

use tools::{LLVM_BIN, Shell};

#[test]
fn llvm_tests_pass() {
    Shell::new().ok(&format!(
        r#"lit -v "$ROOT/llvm-tests" -Dplugin="$(argvec plugin-path)" -Dtools='{LLVM_BIN}' -Dscratch="$PWD""#
    ));
}
