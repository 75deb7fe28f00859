//! The `pari` binary.

fn main() {
    pari::main(std::env::args_os().collect())
}
