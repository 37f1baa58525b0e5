//! The booted soak, at its shortest.

use crate::harness::xtask;
use crate::running::Running;

#[test]
fn a_chip_survives_every_kind_of_disturbance() {
    let table = Running::start(xtask("soak --booted --seconds 1 --chip rtl8139cp")).succeed();
    let row = table.lines().find_map(|line| line.strip_prefix("rtl8139cp on pc"));
    let cells: Vec<_> = row.expect(&table).split_whitespace().collect();
    assert_eq!(cells.last(), Some(&"survived"), "{table}");
    assert!(cells[..7].iter().all(|cell| cell.parse::<f64>().unwrap() > 0.0), "{table}");
}
