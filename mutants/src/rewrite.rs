//! Puts all of a file's mutants into it, each behind a switch.
//!
//! A constant cannot change at run time. So one that is computed gets a twin, a function with the
//! same expression, which its uses call instead.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{BinOp, Expr, Ident};

use crate::cfg::is_compiled;
use crate::edits::{Blame, Edits, Place};
use crate::list::{Form, Mutant};

const ON: &str = "::mutant_switch::on";
const IS: &str = "::mutant_switch::is";
const COMPILING: &str = "::mutant_switch::is_compile_time";
const KEEP: &str = "::mutant_switch::keep";

pub struct Rewriter<'a> {
    file: &'a str,
    source: &'a str,
    /// This file's mutants that have no switch yet, with their numbers.
    pub waiting: Vec<(usize, &'a Mutant)>,
    /// The names of the constants that have twins.
    twinned: &'a BTreeSet<String>,
    /// Probes, twins and calls of twins that rustc has rejected.
    refused: &'a HashSet<Place>,
    pub edits: Edits,
    /// The mutants in code that is not compiled.
    pub absent: Vec<usize>,
    /// Whether the code being visited can run at run time.
    at_run_time: bool,
    /// The mutants whose operators await a probe.
    probes: Vec<(usize, &'a Mutant)>,
}

fn bytes(node: &impl Spanned) -> Range<usize> {
    node.span().byte_range()
}

impl<'a> Rewriter<'a> {
    pub fn new(
        file: &'a str,
        source: &'a str,
        waiting: Vec<(usize, &'a Mutant)>,
        twinned: &'a BTreeSet<String>,
        refused: &'a HashSet<Place>,
    ) -> Self {
        let (edits, absent, probes) = Default::default();
        Self { file, source, waiting, twinned, refused, edits, absent, at_run_time: false, probes }
    }

    fn take(&mut self, is_wanted: impl Fn(&Mutant) -> bool) -> Vec<(usize, &'a Mutant)> {
        self.waiting.extract_if(.., |(_, mutant)| is_wanted(mutant)).collect()
    }

    fn take_at(&mut self, places: &[Range<usize>]) -> Vec<(usize, &'a Mutant)> {
        self.take(|it| it.form == Form::Expression && places.contains(&it.bytes))
    }

    fn allowed(&self, at: usize) -> Option<Blame> {
        let place = (self.file.to_owned(), at);
        (!self.refused.contains(&place)).then_some(Blame::Aid(place))
    }

    fn skips(&mut self, node: &impl quote::ToTokens) -> bool {
        let is_absent = !is_compiled(node);
        if is_absent {
            let within = bytes(node);
            let absent = self.take(|it| within.contains(&it.bytes.start));
            self.absent.extend(absent.iter().map(|&(number, _)| number));
        }
        is_absent
    }

    fn during(&mut self, run_time: bool, inside: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.at_run_time, run_time);
        inside(self);
        self.at_run_time = outer;
    }

    /// Starts `body` with an early return of each mutated copy.
    fn body(&mut self, body: Range<usize>, inside: impl FnOnce(&mut Self)) {
        for (number, mutant) in
            self.take(|it| it.form == Form::Body && body.contains(&it.bytes.start))
        {
            let copy = mutant.apply(self.source, &body);
            let text = format!("if {ON}({number}) {{ return {{ {copy} }}; }}");
            self.edits.whole(body.start, text, Blame::Mutants(vec![number]));
        }
        self.during(true, inside);
    }

    fn function(&mut self, block: &syn::Block) {
        let braces = bytes(block);
        self.body(braces.start + 1..braces.end - 1, |it| it.visit_block(block));
    }

    /// Puts the mutants at `places` in front of the expression `site`, as alternatives to it.
    fn switch(&mut self, site: &Expr, places: &[Range<usize>], inside: impl FnOnce(&mut Self)) {
        let mutants = if self.at_run_time { self.take_at(places) } else { Vec::new() };
        if mutants.is_empty() {
            return inside(self);
        }
        let site = bytes(site);
        self.edits.open(site.start, "(", Blame::Mutants(mutants.iter().map(|it| it.0).collect()));
        for (number, mutant) in mutants {
            let ask = if self.is_probed(mutant) { IS } else { ON };
            let text = format!("if {ask}({number}) {{ {} }} ", mutant.apply(self.source, &site));
            self.edits.whole(site.start, text, Blame::Mutants(vec![number]));
            self.edits.insert(site.start, "else ");
            if ask == IS {
                self.probes.push((number, mutant));
            }
        }
        self.edits.insert(site.start, "{ ");
        inside(self);
        self.edits.close(site.end, " })");
    }

    /// These rarely change a result, so they count as reached only where they would.
    fn is_probed(&self, mutant: &Mutant) -> bool {
        let change = (&self.source[mutant.bytes.clone()], &*mutant.replacement);
        matches!(change, ("|", "^") | ("<", "<=") | (">", ">="))
            && self.allowed(mutant.bytes.start).is_some()
    }

    /// Visits the operands of a chain of operators, and adds its probes.
    fn chain(&mut self, link: &syn::ExprBinary) {
        let operator = bytes(&link.op);
        let probe = self.probes.extract_if(.., |probe| probe.1.bytes == operator).next();
        let probe = probe.zip(self.allowed(operator.start));
        let operand = |it: &mut Self, operand: &Expr| match joined(link, operand) {
            Some(next) => it.chain(next),
            None => it.visit_expr(operand),
        };
        let Some(((number, Mutant { replacement: new, .. }), blame)) = probe else {
            operand(self, &link.left);
            return operand(self, &link.right);
        };
        let (whole, old) = (bytes(link), &self.source[operator.clone()]);
        self.edits.open(whole.start, "(match (", blame);
        operand(self, &link.left);
        self.edits.replace(operator, ",");
        operand(self, &link.right);
        let note = format!("if (l_ {old} r_) != (l_ {new} r_) {{ {ON}({number}); }}");
        self.edits.close(whole.end, format!(") {{ (l_, r_) => {{ {note} l_ {old} r_ }} }})"));
    }

    /// Makes the expression of a constant the body of its twin, and leaves a copy behind.
    fn twin(&mut self, name: &Ident, value: &Expr, end: Range<usize>, header: String, tail: &str) {
        let blame = self.allowed(bytes(name).start);
        let Some(blame) = blame.filter(|_| self.twinned.contains(&name.to_string())) else {
            return;
        };
        let within = bytes(value);
        let text = format!("{}; #[allow(missing_docs)] {header} {{", &self.source[within.clone()]);
        self.edits.open(within.start, text, blame);
        self.body(within, |it| match value {
            // What a function borrows would not outlive it.
            Expr::Reference(borrow) if matches!(*borrow.expr, Expr::Block(_)) => {
                let itself = if tail == "}" { format!("Self::{name}") } else { name.to_string() };
                let keep = format!("if {COMPILING}() {{ return {itself}; }} {KEEP}(");
                it.edits.replace(bytes(&borrow.and_token), keep);
                it.visit_expr(&borrow.expr);
                it.edits.insert(bytes(value).end, ")");
            }
            _ => it.visit_expr(value),
        });
        self.edits.replace(end.clone(), "");
        self.edits.close(end.end, tail);
    }

    /// A constant's type as a function's result, where a lifetime has to be named.
    fn returned(&self, ty: &syn::Type) -> String {
        match ty {
            syn::Type::Reference(borrow) => format!("&'static {}", self.text(&borrow.elem)),
            _ => self.text(ty).into(),
        }
    }

    fn text(&self, node: &impl Spanned) -> &'a str {
        &self.source[bytes(node)]
    }
}

/// `operand`, if a change of operator could regroup it with `parent`.
fn joined<'e>(parent: &syn::ExprBinary, operand: &'e Expr) -> Option<&'e syn::ExprBinary> {
    use BinOp::*;
    let class = |operator| match operator {
        And(_) | Or(_) => Some("logic"),
        Add(_) | Sub(_) | Mul(_) | Div(_) | Rem(_) | Shl(_) | Shr(_) | BitAnd(_) | BitOr(_)
        | BitXor(_) => Some("arithmetic"),
        _ => None,
    };
    let Expr::Binary(link) = operand else { return None };
    (class(link.op).is_some() && class(link.op) == class(parent.op)).then_some(link)
}

fn operators(link: &syn::ExprBinary) -> Vec<Range<usize>> {
    let next = [&link.left, &link.right].into_iter().filter_map(|it| joined(link, it));
    next.flat_map(operators).chain([bytes(&link.op)]).collect()
}

impl<'ast> Visit<'ast> for Rewriter<'_> {
    fn visit_item(&mut self, item: &'ast syn::Item) {
        if !self.skips(item) {
            self.during(false, |it| visit::visit_item(it, item));
        }
    }

    fn visit_impl_item(&mut self, item: &'ast syn::ImplItem) {
        if !self.skips(item) {
            visit::visit_impl_item(self, item);
        }
    }

    fn visit_stmt(&mut self, statement: &'ast syn::Stmt) {
        if !self.skips(statement) {
            visit::visit_stmt(self, statement);
        }
    }

    fn visit_item_fn(&mut self, item: &'ast syn::ItemFn) {
        self.function(&item.block);
    }

    fn visit_impl_item_fn(&mut self, item: &'ast syn::ImplItemFn) {
        self.function(&item.block);
    }

    fn visit_trait_item_fn(&mut self, item: &'ast syn::TraitItemFn) {
        item.default.iter().for_each(|block| self.function(block));
    }

    /// The twin hangs on a type of the constant's name, which any `use` of the constant brings too.
    fn visit_item_const(&mut self, item: &'ast syn::ItemConst) {
        let (name, ty, vis) = (&item.ident, self.returned(&item.ty), self.text(&item.vis));
        let header = format!(
            "{vis} enum {name} {{}} #[allow(missing_docs)] impl {name} {{ pub const fn twin() -> {ty}"
        );
        self.twin(name, &item.expr, bytes(&item.semi_token), header, "} }");
    }

    fn visit_impl_item_const(&mut self, item: &'ast syn::ImplItemConst) {
        let (name, ty, vis) = (&item.ident, self.returned(&item.ty), self.text(&item.vis));
        let header = format!("{vis} const fn {name}_twin() -> {ty}");
        self.twin(name, &item.expr, bytes(&item.semi_token), header, "}");
    }

    fn visit_expr_match(&mut self, choice: &'ast syn::ExprMatch) {
        let deleted = self.take_at(&choice.arms.iter().map(bytes).collect::<Vec<_>>());
        // rustc points here if the arms that are left do not cover every value.
        let subject = bytes(&choice.expr);
        self.edits.open(subject.start, "", Blame::Mutants(deleted.iter().map(|it| it.0).collect()));
        self.visit_expr(&choice.expr);
        self.edits.close(subject.end, "");
        for arm in &choice.arms {
            for (number, _) in deleted.iter().filter(|it| it.1.bytes == bytes(arm)) {
                let guard = format!(" if !{ON}({number})");
                self.edits.whole(bytes(&arm.pat).end, guard, Blame::Mutants(vec![*number]));
            }
            if let Some((_, guard)) = &arm.guard {
                self.switch(guard, &[bytes(guard)], |it| it.visit_expr(guard));
            }
            self.visit_expr(&arm.body);
        }
    }

    fn visit_expr(&mut self, expr: &'ast Expr) {
        let inside = |it: &mut Self| visit::visit_expr(it, expr);
        match expr {
            _ if !self.at_run_time => {}
            Expr::Const(_) => {}
            Expr::Repeat(array) => self.visit_expr(&array.expr),
            Expr::Binary(link) => self.switch(expr, &operators(link), |it| it.chain(link)),
            Expr::Unary(unary) => self.switch(expr, &[bytes(&unary.op)], inside),
            Expr::Struct(literal) => {
                let fields: Vec<_> = literal.fields.pairs().map(|field| bytes(&field)).collect();
                self.switch(expr, &fields, inside);
            }
            Expr::Path(syn::ExprPath { path, qself, .. }) => {
                let mut names = path.segments.iter().rev().map(|it| it.ident.to_string());
                let is_twinned = names.next().is_some_and(|name| self.twinned.contains(&name));
                let is_associated = qself.is_some()
                    || names.next().is_some_and(|name| name.starts_with(char::is_uppercase));
                let whole = bytes(expr);
                if let Some(blame) = self.allowed(whole.end).filter(|_| is_twinned) {
                    self.edits.open(whole.start, "", blame);
                    self.edits.close(whole.end, if is_associated { "_twin()" } else { "::twin()" });
                    self.edits.calls.insert(whole.end);
                }
            }
            _ => inside(self),
        }
    }

    fn visit_type(&mut self, _: &'ast syn::Type) {}
    fn visit_pat(&mut self, _: &'ast syn::Pat) {}
    fn visit_generic_argument(&mut self, _: &'ast syn::GenericArgument) {}
    fn visit_attribute(&mut self, _: &'ast syn::Attribute) {}
}
