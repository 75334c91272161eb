use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // Otherwise glibc reserves 64 MiB for each thread, and a machine with many cores cannot run under `ulimit -v`.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it only sets an option, and no other thread exists yet.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
    brickguard::cli::main()
}
