//! The walk of bits through two registers.

use std::cell::{Cell, RefCell};

use barewire_common::internal::inspect_registers;

#[test]
fn a_one_and_a_zero_pass_through_each_bit_with_the_opposite_beside_them() {
    let (registers, written) = ([0, 0].map(Cell::new), RefCell::new(Vec::new()));
    let write = |index: usize, value| {
        registers[index].set(value);
        written.borrow_mut().push(value);
    };
    let found = inspect_registers(9, ["A", "B"], 3, write, |index| registers[index].get());
    assert_eq!((found.id, found.bad_register), (9, None));
    assert_eq!(written.take(), [1, 6, 6, 1, 2, 5, 5, 2, 4, 3, 3, 4]);
}

#[test]
fn a_bus_that_only_echoes_the_last_write_is_found() {
    let bus = Cell::new(0);
    let found = inspect_registers(0, ["A", "B"], 8, |_, it| bus.set(it), |_| bus.get());
    assert_eq!(found.bad_register.unwrap().to_string(), "A reads 0xfe after a write of 0x1");
}
