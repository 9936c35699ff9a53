#!/usr/bin/env bash
# Sets the machine up, and then builds, shows, tests or measures Sunda.
set -euo pipefail
caller=$PWD
cd "$(dirname "$0")"

PACKAGES=(build-essential llvm-22-dev libpolly-22-dev libzstd-dev zlib1g-dev)
HSAIL_TOOLS=(hsail-tools gccbrig-11 libhsail-rt-11-dev)
OPENCL=(pocl-opencl-icd ocl-icd-libopencl1)
USER_TOOLS=(chromium musl-tools git procps)
ARM_TOOLS=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user)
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
            curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path --default-toolchain none || true
        fi
        export RUSTUP_TOOLCHAIN=$RUST
        PATH=$HOME/.cargo/bin:$PATH
        rustup toolchain install "$RUST" || fail "please install Rust $RUST or later"
    fi
}

# The tests look for JDKs in these places. Those that the machine lacks come from conda-forge.
fetch_jdks() {
    local version
    for version in 17 21 25; do
        grep -qs "^JAVA_VERSION=\"$version" /usr/lib/jvm/*/release target/jdks/*/lib/jvm/release ||
            micromamba create --yes --quiet --prefix "$PWD/target/jdks/$version" --channel conda-forge "openjdk=$version" ||
            fail "please install JDK $version, or micromamba"
    done
}

set_up_arm() {
    install "${ARM_TOOLS[@]}"
    [[ -d $(rustc --print target-libdir --target "$ARM") ]] || rustup target add "$ARM" || fail "please install Rust's target $ARM"
}

# From here on, sunda is linked statically, and the agent against glibc 2.28.
link_for_archive() {
    local name sysroot=$PWD/target/sysroot
    install libffi-dev
    [[ -d $sysroot ]] || micromamba create --yes --quiet --prefix "$sysroot" --channel conda-forge sysroot_linux-64=2.28 ||
        fail "please install micromamba, which fetches glibc 2.28 to link against"
    export SUNDA_SYSROOT=$sysroot/x86_64-conda-linux-gnu/sysroot SUNDA_STATIC_LIBRARIES=$PWD/target/static
    mkdir -p "$SUNDA_STATIC_LIBRARIES"
    for name in c m dl rt pthread util ffi z zstd stdc++; do
        ln -sf "$(gcc -print-file-name="lib$name.a")" "$SUNDA_STATIC_LIBRARIES"
    done
    # LLVM names these, for parts that Sunda does not use.
    for name in xml2 z3; do
        ar rc "$SUNDA_STATIC_LIBRARIES/lib$name.a"
    done
    ln -sf "$(gcc -print-file-name=libgcc_eh.a)" "$SUNDA_STATIC_LIBRARIES/libgcc_s.a"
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
    javac -Xlint:all -Werror -d target/lint crates/cli/java/*.java examples/*.java
    shellcheck x .ci/run xtask/debian-jdk examples/spark/run
}

use_fake_gpu() {
    mkdir -p target/fake-gpu
    ln -sf ../release/libfake_cuda.so target/fake-gpu/libcuda.so.1
    export LD_LIBRARY_PATH=$PWD/target/fake-gpu${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

# Runs the tests that depend most on the JVM, with Debian's newest builds of these JDKs.
test_updates() {
    local version newer=()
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
[[ $command != dist && $command != test && $command != updates ]] || link_for_archive
[[ ! $command =~ ^(test|updates|matrix|fuzz)$ ]] || fetch_jdks
if [[ $command == test ]]; then
    install "${HSAIL_TOOLS[@]}" "${OPENCL[@]}" "${USER_TOOLS[@]}" &
fi
cargo build --locked --release
case $command in
test)
    wait $!
    command -v mvn >/dev/null || install maven
    target/release/xtask dist
    use_fake_gpu
    cargo test --locked --release --workspace "$@"
    set_up_arm
    cargo test --locked --release --target "$ARM" -p sunda-cpu --test ir "$@"
    ;;
updates)
    (($#)) || fail "usage: ./x updates VERSION..."
    MORE_TESTS=()
    test_updates "$@"
    ;;
matrix)
    export SUNDA_TEST_MATRIX=1
    install "${OPENCL[@]}"
    cargo test --locked --release --workspace --test jvm -- collectors opencl --nocapture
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
    command -v ispc >/dev/null || micromamba create --yes --quiet --prefix "$PWD/target/ispc" --channel conda-forge ispc ||
        echo "x: for ISPC's figures, please install ispc or micromamba" >&2
    target/release/xtask bench "$@"
    ;;
dist | demo | math | soak) target/release/xtask "$command" "$@" ;;
esac
