//! Between values and their names on the command line.

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};

/// A value as the command line spells it.
pub(crate) fn name_of(value: impl ValueEnum) -> String {
    let value = value.to_possible_value().expect("no value is hidden");
    value.get_name().to_owned()
}

/// Parses a name into its row of a table.
pub(crate) fn row_of<T: Sync>(
    table: &'static [&'static T],
    name: fn(&T) -> &'static str,
) -> impl TypedValueParser<Value = &'static T> {
    PossibleValuesParser::new(table.iter().map(|row| name(row))).map(move |given| {
        let row = table.iter().find(|row| name(row) == given);
        *row.expect("the parser admits only the table's names")
    })
}
