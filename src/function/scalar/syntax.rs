//! What is written as a function but lowered by the binder, because it skips arguments or is not one value for a row.

use crate::column::DataType;
use crate::function::entry::{Function, FunctionKind};
use crate::function::kernel::Kernel;

pub fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "if(condition, then, otherwise)",
            "The second argument if the condition is true, else the third.",
        )
        .example("if(1 < 2, 'yes', 'no')", "yes"),
        Function::new("coalesce(value, ...)", "The first argument that is not NULL.")
            .example("coalesce(NULL, 2, 3)", "2"),
        Function::new("nvl(value, fallback)", "The value, or the fallback if it is NULL.")
            .aliases(&["ifnull"])
            .example("nvl(NULL, 'none')", "none"),
        Function::new("nvl2(value, present, absent)", "The second argument if the first is not NULL, else the third.")
            .example("nvl2(NULL, 'set', 'unset')", "unset"),
        Function::new("nullif(value, other)", "NULL if the two are equal, else the first.")
            .example("nullif(2, 2)", "NULL"),
        Function::new("nullifzero(number)", "NULL in place of zero.").example("nullifzero(0)", "NULL"),
        Function::new("zeroifnull(number)", "Zero in place of NULL.").example("zeroifnull(NULL)", "0"),
        Function::new(
            "decode(value, match, result, ...[, otherwise])",
            "The result after the first match. NULL matches NULL.",
        )
        .example("decode(2, 1, 'one', 2, 'two', 'many')", "two"),
        Function::new(
            "elt(position, text, ...)",
            "The text at a position from 1. Beyond them, it fails or outside ANSI mode is NULL.",
        )
        .example("elt(2, 'tea', 'mug')", "mug"),
        Function::new(
            "cast(value AS type)",
            "Converts a value, and fails if it does not fit. Also written `value::type`.",
        )
        .example("cast('12' AS INT) + 1", "13"),
        Function::new("try_cast(value AS type)", "Converts a value, or gives NULL if it does not fit.")
            .example("try_cast('twelve' AS INT)", "NULL"),
        Function::new("int(value)", "Casts to the type of this name.")
            .aliases(&[
                "boolean",
                "tinyint",
                "smallint",
                "bigint",
                "float",
                "double",
                "decimal",
                "string",
                "date",
                "timestamp",
            ])
            .example("int('12') + double('0.5')", "12.5"),
        Function::new("typeof(value)", "The name of the value's type.").example("typeof(1.50)", "decimal(3,2)"),
        Function::new("current_database()", "The database that unqualified names are looked up in.")
            .aliases(&["current_schema"])
            .example("current_database()", "default")
            .bind(|call| Ok(Kernel::constant([], DataType::String, call.context.database.clone().into()))),
        Function::new("current_user()", "The login name in the environment, or the empty string.")
            .aliases(&["session_user", "user"])
            .example("current_user() IS NULL", "false")
            .bind(|_| {
                let name = ["USER", "LOGNAME", "USERNAME"].into_iter().find_map(|key| std::env::var(key).ok());
                Ok(Kernel::constant([], DataType::String, name.unwrap_or_default().into()))
            }),
        Function::new("input_file_name()", "The file that the row was read from, or the empty string.")
            .example("length(input_file_name())", "0"),
        Function::new(
            "grouping(column)",
            "1 in rows of ROLLUP, CUBE or GROUPING SETS that total over the column, else 0.",
        )
        .example("SELECT grouping(x) FROM VALUES (7) AS t(x) GROUP BY ROLLUP (x) HAVING x IS NULL", "1"),
        Function::new("grouping_id([column, ...])", "The `grouping` of each column, as the bits of one number.")
            .example("SELECT grouping_id() FROM VALUES (7, 8) AS t(x, y) GROUP BY ROLLUP (x, y) HAVING x IS NULL", "3"),
    ]
}

pub fn generators() -> Vec<Function> {
    let generators = [
        Function::new("explode(array)", "A row for each element.")
            .example("SELECT sum(x) FROM (SELECT explode(array(1, 2)) AS x)", "3"),
        Function::new("explode_outer(array)", "A row for each element, or one NULL if there is none.")
            .example("SELECT count(*) FROM (SELECT explode_outer(array()))", "1"),
        Function::new("posexplode(array)", "A row for each element, with its position from 0.")
            .example("SELECT max(pos) FROM (SELECT posexplode(array('a', 'b')))", "1"),
        Function::new("posexplode_outer(array)", "Like `posexplode`, with one row of NULLs if there is no element.")
            .example("SELECT count(*) FROM (SELECT posexplode_outer(array()))", "1"),
        Function::new("stack(rows, value, ...)", "Lays the values out in that many rows.")
            .example("SELECT sum(n) FROM (SELECT stack(2, 'a', 1, 'b', 2) AS (name, n))", "3"),
        Function::new("json_tuple(json, key, ...)", "One row with a column for each key of a JSON object.")
            .example(r#"SELECT b FROM (SELECT json_tuple('{"a":1,"b":2}', 'a', 'b') AS (a, b))"#, "2"),
    ];
    generators.map(|function| function.kind(FunctionKind::Generator)).into()
}
