//! Copies what the outputs depend on, with wires replaced by their drivers and folded again.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{Net, Netlist, Node, Output};

/// The owner of a wire that depends on itself within one cycle.
#[derive(Debug)]
pub struct Loop(pub Arc<str>);

struct Copier<'a> {
    old: &'a Netlist,
    new: Netlist,
    copies: Vec<Option<Net>>,
    is_open: Vec<bool>,
    /// Registers and inputs that were reached, and whose own operands have not been.
    waiting: VecDeque<Net>,
}

impl Netlist {
    pub fn tidied(&self) -> Result<Netlist, Loop> {
        // The first copy still holds what only its own folding made useless.
        self.copied()?.copied()
    }

    fn copied(&self) -> Result<Netlist, Loop> {
        let count = self.definitions.len();
        let (copies, is_open) = (vec![None; count], vec![false; count]);
        let mut copier = Copier {
            old: self,
            new: Netlist::default(),
            copies,
            is_open,
            waiting: VecDeque::new(),
        };
        for output in &self.outputs {
            let net = copier.copy(output.net)?;
            copier.new.output(&output.name, net);
        }
        while let Some(net) = copier.waiting.pop_front() {
            copier.complete(net)?;
        }
        Ok(copier.new)
    }
}

impl Copier<'_> {
    fn complete(&mut self, old: Net) -> Result<(), Loop> {
        let new = self.copy(old)?;
        match (&self.old[old].node, self.new[new].node.clone()) {
            (&Node::Register(from), Node::Register(to)) => {
                let register = &self.old.registers[from];
                let (enable, next) = (self.copy(register.enable)?, self.copy(register.next)?);
                self.new.load(new, enable, next);
                self.new.registers[to].holds = register.holds;
                if let Some((input, value)) = register.reset {
                    self.new.registers[to].reset = Some((self.copy(input)?, self.copy(value)?));
                }
            }
            (&Node::Input(from), Node::Input(to)) => {
                if let Some(Output { name, net }) = self.old.inputs[from].request.clone() {
                    self.new.inputs[to].request = Some(Output { name, net: self.copy(net)? });
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn copy(&mut self, root: Net) -> Result<Net, Loop> {
        let mut stack = vec![(root, false)];
        while let Some((net, has_operands)) = stack.pop() {
            if has_operands {
                self.copies[net.index()] = Some(self.remake(net));
            } else if self.copies[net.index()].is_none() {
                if std::mem::replace(&mut self.is_open[net.index()], true) {
                    return Err(self.innermost_wire(&stack));
                }
                let operands = match &self.old[net].node {
                    Node::Wire(index) => self.old.wires[*index].1.into_iter().collect(),
                    node => node.operands(),
                };
                stack.push((net, true));
                stack.extend(operands.into_iter().rev().map(|operand| (operand, false)));
            }
        }
        Ok(self.copy_of(root))
    }

    fn innermost_wire(&self, stack: &[(Net, bool)]) -> Loop {
        let mut open = stack.iter().rev().filter(|(_, is_open)| *is_open);
        let owner = open.find_map(|&(net, _)| match self.old[net].node {
            Node::Wire(index) => Some(self.old.wires[index].0.clone()),
            _ => None,
        });
        Loop(owner.expect("only a wire can come before its operand"))
    }

    fn copy_of(&self, net: Net) -> Net {
        self.copies[net.index()].expect("operands are copied first")
    }

    fn remake(&mut self, net: Net) -> Net {
        let (old, width) = (self.old, self.old.width(net));
        let of: Vec<Net> =
            old[net].node.operands().into_iter().map(|it| self.copy_of(it)).collect();
        self.new.part = old[net].part;
        let made = match &old[net].node {
            Node::Const(bits) => self.new.constant(bits.clone()),
            Node::Input(index) => {
                self.waiting.push_back(net);
                self.new.input(&old.inputs[*index].name, width)
            }
            Node::Register(index) => {
                self.waiting.push_back(net);
                self.new.register(old.registers[*index].name.clone(), width, None)
            }
            Node::Wire(index) => match old.wires[*index].1 {
                Some(driver) => self.copy_of(driver),
                None => self.new.number(width, 0),
            },
            Node::Not(_) => self.new.not(of[0]),
            Node::Binary(op, ..) => self.new.binary(*op, of[0], of[1]),
            Node::Select(..) => self.new.select(of[0], of[1], of[2]),
            Node::OneOf(_) => {
                let options: Vec<_> = of.chunks(2).map(|pair| (pair[0], pair[1])).collect();
                match self.new.grouped(options.iter().copied())[..] {
                    [(when, a), (_, b)] => self.new.select(when, a, b),
                    _ => self.new.one_of(&options),
                }
            }
            Node::Slice(_, low) => self.new.slice(of[0], *low, width),
            Node::Concat(_) => self.new.concat(of),
            Node::SignExtend(_) => self.new.sign_extend(of[0], width),
            Node::Lookup(table, _) => self.new.lookup(table, of[0], width),
        };
        old.names.get(&net).map_or(made, |name| self.new.name(made, name))
    }
}
