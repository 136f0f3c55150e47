; The pass runs in front of the vectorizers, and again at the end unless an LTO link is still to come.
; RUN: %argvec -passes='default<O2>' -print-pipeline-passes -disable-output %s | FileCheck %s --check-prefix=BOTH
; RUN: %argvec -passes='thinlto<O2>' -print-pipeline-passes -disable-output %s | FileCheck %s --check-prefix=BOTH
; RUN: %argvec -passes='lto<O2>' -print-pipeline-passes -disable-output %s | FileCheck %s --check-prefix=BOTH
; RUN: %argvec -passes='lto-pre-link<O2>' -print-pipeline-passes -disable-output %s | FileCheck %s --check-prefix=ONCE
; RUN: %argvec -passes='thinlto-pre-link<O2>' -print-pipeline-passes -disable-output %s \
; RUN:   | FileCheck %s --check-prefix=ONCE
; RUN: %argvec -passes='default<O0>' -print-pipeline-passes -disable-output %s | FileCheck %s --check-prefix=NEVER

; BOTH: argvec{{.*}}loop-vectorize{{.*}}argvec{{.*}}argvec-merge

; ONCE: argvec
; ONCE-NOT: argvec{{[^-]}}
; ONCE: argvec-merge
; ONCE-NOT: argvec

; NEVER-NOT: argvec
