//! Sunda in real JVMs. The plain JVM is the oracle. The agent must have been built: `./x test` does that.

mod accounts;
mod arm;
mod collectors;
mod command_line;
mod constructs;
mod controls;
mod faults;
mod generated;
mod gpus;
mod harness;
mod inspection;
mod jar;
mod libraries;
mod loops;
mod neighbours;
mod opencl;
mod programs;
mod promises;
mod reasons;
mod reports;
mod shipped;
mod tools;
mod tuning;
mod unsigned5;
mod user;
