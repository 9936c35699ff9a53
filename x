#!/usr/bin/env bash
# Sets the machine up, and then builds, shows, tests or measures Sunda.
set -euo pipefail
caller=$PWD
cd "$(dirname "$0")"

PACKAGES=(build-essential llvm-22-dev libpolly-22-dev libzstd-dev zlib1g-dev)
HSAIL_TOOLS=(hsail-tools gccbrig-11 libhsail-rt-11-dev)
OPENCL=(pocl-opencl-icd ocl-icd-libopencl1)
USER_TOOLS=(chromium musl-tools git procps)
ARM_TOOLS=(g++-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user)
ARM=aarch64-unknown-linux-gnu
RUST=1.95
# The JDKs that Sunda knows, and then the one that is in early access.
JDKS=(17 21 25 26 27 28)

fail() {
    echo "x: $*" >&2
    exit 1
}

# Installs those of the Debian packages that are missing.
install() {
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "x: installing ${missing[*]}" >&2
    { "${as_root[@]}" apt-get update -qq && "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}"; } >&2 ||
        fail "please install these Debian packages, or their like: ${missing[*]}"
}

has_rust() {
    local version
    version=$(rustc --version 2>/dev/null | cut -d' ' -f2)
    [[ $(printf '%s\n' "$RUST" "$version" | sort -V | head -n1) == "$RUST" ]]
}

set_up() {
    # Whoever names their own LLVM has their own compiler and libraries too.
    [[ -n ${LLVM_SYS_221_PREFIX:-} ]] || install "${PACKAGES[@]}"
    command -v javac >/dev/null || install openjdk-17-jdk-headless
    PATH=$PATH:$HOME/.cargo/bin
    if ! has_rust; then
        if ! command -v rustup >/dev/null; then
            install curl ca-certificates
            mkdir -p target
            curl -sSf -o target/rustup-init "https://static.rust-lang.org/rustup/dist/$(uname -m)-unknown-linux-gnu/rustup-init" ||
                fail "please install Rust $RUST or later"
            chmod +x target/rustup-init
            target/rustup-init -y --no-modify-path --default-toolchain none >&2
        fi
        export RUSTUP_TOOLCHAIN=$RUST
        PATH=$HOME/.cargo/bin:$PATH
        rustup toolchain install "$RUST" || fail "please install Rust $RUST or later"
    fi
}

# Installs packages of Python into a folder, unless that is there.
from_python() {
    local folder=$1
    shift
    [[ ! -d $folder ]] || return 0
    python3 -m pip --version >/dev/null 2>&1 || install python3-pip ca-certificates
    python3 -m pip install --quiet --root-user-action ignore --target "$folder.part" "$@" >&2 || fail "cannot install $*"
    mv "$folder.part" "$folder"
}

# Installs a package of conda-forge into a folder, unless that has it.
from_conda() {
    [[ ! -f $1/done ]] || return 0
    from_python target/rattler 'py-rattler==0.30.*'
    echo "x: fetching $2" >&2
    PYTHONPATH=target/rattler xtask/from-conda "$1" "$2" || fail "cannot fetch $2 from conda-forge"
    touch "$1/done"
}

# The tests look for JDKs in these places. Those that the machine lacks come from conda-forge.
fetch_jdks() {
    local version store trusted=/etc/ssl/certs/java/cacerts
    for version in 17 21 25; do
        grep -qs "^JAVA_VERSION=\"$version" /usr/lib/jvm/*/release target/jdks/*/lib/jvm/release ||
            from_conda "target/jdks/$version" "openjdk=$version"
        # Maven runs on them, and must trust what the machine's own JDK does.
        store=target/jdks/$version/lib/jvm/lib/security/cacerts
        [[ ! -f $store || ! -f $trusted ]] || ln -sf "$trusted" "$store"
    done
}

set_up_arm() {
    install "${ARM_TOOLS[@]}"
    [[ -d $(rustc --print target-libdir --target "$ARM") ]] || rustup target add "$ARM" || fail "please install Rust's target $ARM"
}

# From here on, sunda is linked statically, and the agent against glibc 2.28. It takes the processor, conda-forge's name for that, and
# a folder with libraries that the compiler does not know.
link_for_archive() {
    local name processor=$1 sysroot=$PWD/target/sysroots/$1
    from_conda "$sysroot" "sysroot_linux-$2=2.28"
    export SUNDA_SYSROOT=$sysroot/$processor-conda-linux-gnu/sysroot SUNDA_STATIC_LIBRARIES=$PWD/target/static/$processor
    mkdir -p "$SUNDA_STATIC_LIBRARIES"
    for name in c m dl rt pthread util ffi z zstd stdc++; do
        ln -sf "$("$processor-linux-gnu-gcc" -B "$3" -print-file-name="lib$name.a")" "$SUNDA_STATIC_LIBRARIES"
    done
    # LLVM names these, for parts that Sunda does not use.
    for name in xml2 z3; do
        ar rc "$SUNDA_STATIC_LIBRARIES/lib$name.a"
    done
    ln -sf "$("$processor-linux-gnu-gcc" -print-file-name=libgcc_eh.a)" "$SUNDA_STATIC_LIBRARIES/libgcc_s.a"
}

# Runs cargo for AArch64, with Debian's LLVM for that. This machine's llvm-config describes it, but for its folder.
cargo_for_arm() (
    local llvm=$PWD/target/arm/llvm
    set_up_arm
    if [[ ! -x $llvm/bin/llvm-config ]]; then
        xtask/debian-root "$llvm" own arm64 llvm-22-dev libpolly-22-dev libzstd-dev zlib1g-dev libffi-dev
        mkdir -p "$llvm/bin"
        printf '#!/bin/sh\n/usr/lib/llvm-22/bin/llvm-config "$@" | sed "s|/usr/lib/llvm-22|%s&|g"\n' "$llvm/root" >"$llvm/bin/llvm-config"
        chmod +x "$llvm/bin/llvm-config"
    fi
    link_for_archive aarch64 aarch64 "$llvm/root/usr/lib/aarch64-linux-gnu"
    LLVM_SYS_221_PREFIX=$llvm cargo "$1" --locked --release --target "$ARM" "${@:2}"
)

make_dist() {
    cargo_for_arm build -p sunda -p sunda-agent -p sunda-cuda -p sunda-opencl
    target/release/xtask dist
}

# What the tests of the archives and of the jar need. It takes the versions of the JDKs that are to run under the emulator.
set_up_shipped() {
    local version
    command -v mvn >/dev/null || install maven
    for version in "$@"; do
        xtask/debian-jdk "$version" "target/arm/jdk$version" arm64 >/dev/null
    done
    make_dist
    use_fake_gpu
}

# The hand-written versions of the workloads.
lint_benchmarks() {
    from_python target/nvidia nvidia-{cuda-nvcc,nvvm,cuda-crt,cuda-runtime,cuda-cccl}'==13.0.*'
    from_conda target/ispc ispc
    target/ispc/bin/ispc --werror --wno-perf --target=avx2-i32x8 benches/ispc/kernels.ispc -o target/kernels.o -h target/kernels.h
    gcc -Wall -Wextra -Werror -fopenmp -fsyntax-only -Itarget benches/ispc/main.c
    target/nvidia/nvidia/cu13/bin/nvcc -Werror all-warnings -Xcompiler -Wall,-Wextra,-Werror -c benches/gpu/reference.cu -o target/reference.o
}

lint() {
    install shellcheck
    set_up_arm
    cargo fmt --all --check
    cargo fmt --manifest-path fuzz/Cargo.toml --check
    cargo clippy --locked --manifest-path fuzz/Cargo.toml --target-dir target -- -D warnings
    cargo clippy --locked --workspace --all-targets -- -D warnings
    cargo clippy --locked --target "$ARM" -p sunda-agent -- -D warnings
    find crates/helpers/java -name '*.java' -exec \
        javac -Xlint:all -Werror --patch-module java.base=crates/helpers/java -d target/lint {} +
    javac -Xlint:all -Werror -d target/lint crates/cli/java/*.java crates/helpers/recorded/sunda/jfr/*.java examples/*.java
    javac -Xlint:all -Werror --add-exports java.base/jdk.internal.loader=ALL-UNNAMED -d target/lint jar/sunda/*.java
    shellcheck x .ci/run xtask/debian-{jdk,root} examples/spark/run
    from_python target/rattler 'py-rattler==0.30.*'
    from_python target/linters mypy ruff
    PYTHONPATH=target/linters:target/rattler python3 -m mypy --strict --cache-dir target/lint xtask/from-conda
    target/linters/bin/ruff check --no-cache xtask/from-conda
    lint_benchmarks
}

use_fake_gpu() {
    mkdir -p target/fake-gpu
    ln -sf ../release/libfake_cuda.so target/fake-gpu/libcuda.so.1
    export LD_LIBRARY_PATH=$PWD/target/fake-gpu${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

# Runs the tests that depend most on the JVM, with Debian's newest builds of these JDKs.
test_updates() {
    local version newer=()
    install patchelf
    for version in "$@"; do
        xtask/debian-jdk "$version" "target/updates/$version" >/dev/null
        ((version < 25)) || newer=(constructs::patterns)
    done
    SUNDA_TEST_UPDATES="$*" SUNDA_OPTIONS=any-jdk cargo test --locked --release --workspace --test jvm -- \
        collectors:: promises:: ::on_each_jdk neighbours::a_redefined "${newer[@]}" "${MORE_TESTS[@]}"
}

# Gives each parser's fuzzer an equal share of so many minutes.
fuzz_parsers() {
    local targets target entry
    cargo fuzz --version >/dev/null 2>&1 || cargo install --locked cargo-fuzz
    mapfile -t targets < <(cargo fuzz list)
    mkdir -p fuzz/corpus/{ir_text,cache_entry,hooks}
    # The kernels that the tests have left, without their seals and lengths.
    for entry in target/tmp/sunda/0*.kernel; do
        [[ ! -f $entry ]] || tail -c +41 "$entry" >"fuzz/corpus/cache_entry/${entry##*/}"
    done
    javac -d fuzz/corpus/hooks tests/programs/Show.java tests/programs/loops/*.java
    cp tests/ir/*.ir fuzz/corpus/ir_text
    for target in "${targets[@]}"; do
        cargo fuzz run --sanitizer none "$target" -- -max_total_time=$((60 * $1 / ${#targets[@]}))
    done
}

command=${1:-}
shift || true
case $command in
build | dist | demo | test | bench | fuzz | updates | matrix | soak | math | lint | with-fake-gpu | gpu-bundle) set_up ;;
*) fail "usage: ./x build | dist | demo | test [FILTER] | bench [NAME...] | fuzz java|loops|ir|back-ends|parsers [MINUTES] | updates VERSION... | matrix | soak [MINUTES] | math [MILLIONS] | lint | with-fake-gpu COMMAND... | gpu-bundle" ;;
esac
if [[ $command == lint ]]; then
    lint
    exit
fi
# The tests try what users get.
if [[ $command =~ ^(dist|test|updates|matrix)$ ]]; then
    install libffi-dev
    link_for_archive x86_64 64 /usr/lib
fi
[[ ! $command =~ ^(test|updates|matrix|fuzz)$ ]] || fetch_jdks
if [[ $command == test ]]; then
    install "${HSAIL_TOOLS[@]}" "${OPENCL[@]}" "${USER_TOOLS[@]}" &
fi
cargo build --locked --release
case $command in
test)
    wait $!
    set_up_shipped 25
    cargo test --locked --release --workspace "$@"
    cargo_for_arm test -p sunda-cpu --test ir "$@"
    ;;
updates)
    (($#)) || fail "usage: ./x updates VERSION..."
    MORE_TESTS=()
    test_updates "$@"
    ;;
matrix)
    export SUNDA_TEST_MATRIX=1
    install "${OPENCL[@]}"
    from_conda target/gradle gradle=9
    set_up_shipped 17 21 25
    cargo test --locked --release --workspace --test jvm -- --include-ignored --nocapture
    MORE_TESTS=(programs::with_the_bits_of_math neighbours::from_the_module_path --nocapture)
    test_updates "${JDKS[@]}"
    ;;
fuzz)
    export SUNDA_LINT=1
    if [[ ${1:-} == parsers ]]; then
        fuzz_parsers "${2:-10}"
    else
        install "${HSAIL_TOOLS[@]}" "${OPENCL[@]}"
        use_fake_gpu
        target/release/xtask fuzz "$@"
    fi
    ;;
with-fake-gpu)
    (($#)) || fail "usage: ./x with-fake-gpu COMMAND..."
    use_fake_gpu
    cd "$caller"
    exec "$@"
    ;;
gpu-bundle) install xz-utils && target/release/xtask gpu-bundle ;;
bench)
    install "${OPENCL[@]}"
    command -v mvn >/dev/null || install maven
    PATH=$PATH:$PWD/target/ispc/bin
    command -v ispc >/dev/null || from_conda target/ispc ispc
    target/release/xtask bench "$@"
    ;;
dist) make_dist ;;
demo | math | soak) target/release/xtask "$command" "$@" ;;
esac
