//! What a running process has cost so far.

use std::{fs, time::Duration};

pub struct Usage {
    pub cpu: Duration,
    pub peak_mib: f64,
}

impl Usage {
    pub fn of(process: u32) -> Self {
        let [stat, status] =
            ["stat", "status"].map(|file| fs::read_to_string(format!("/proc/{process}/{file}")).unwrap());
        let user_and_system = stat.rsplit(") ").next().unwrap().split(' ').skip(11).take(2);
        let hundredths: u64 = user_and_system.map(|field| field.parse::<u64>().unwrap()).sum();
        let kib: f64 = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap();
        Self { cpu: Duration::from_millis(10 * hundredths), peak_mib: kib / 1024.0 }
    }
}
