//! The process in which NVIDIA's driver [compiles](sunda_cuda::compiler) a kernel.

fn main() -> std::io::Result<()> {
    // SAFETY: nothing here has opened a file yet. The program's own would otherwise stay open as long as this process lives.
    unsafe { close_fds::close_open_fds(3, &[]) };
    sunda_cuda::compiler::serve()
}
