//! What can be asked of a run's stacks and [tasks](crate::tasks).

use crate::task_names::names;
use crate::tasks::{Account, Tasks};
use crate::{Sim, SiteId, Tally};

/// What ran on one stack while the run was measured.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Task {
    /// The function that it began in.
    pub name: String,
    pub cycles: u64,
    pub instructions: u64,
    /// How often it took over from another.
    pub turns: u64,
    /// Where its stack begins, and how far that grew from there.
    pub stack_top: u32,
    pub stack_bytes: u64,
    /// In order of address. Empty unless [`Sim::profile_tasks`] has asked for it.
    pub profile: Vec<(u32, Tally)>,
}

impl Sim {
    /// Starts or stops adding to [`Span::Measured`](crate::Span::Measured), and to the tasks.
    pub fn measure(&mut self, is_on: bool) {
        if let Some(tasks) = &mut self.around.tasks {
            tasks.book(&self.hart.slots, &mut self.ledger);
        }
        self.ledger.measure(is_on);
    }

    /// Starts measuring how far the stack grows from where it is now.
    pub fn reset_stack_peak(&mut self) {
        let Some(stack) = self.around.stack else { return };
        self.code.track_stack(stack, &mut self.ledger);
        let new = || Tasks::new(stack, &mut self.hart.slots, &self.ledger).into();
        self.around.tasks.get_or_insert_with(new).reset_peak(&mut self.hart.slots);
    }

    /// In bytes. Any other stack counts from its own beginning, and the deepest is taken.
    pub fn stack_peak(&self) -> u32 {
        self.around.tasks.as_ref().map_or(0, |it| it.peak(&self.hart.slots, &self.ledger))
    }

    /// Has a run that has not begun keep a profile of each task, which slows its switches.
    pub fn profile_tasks(&mut self) {
        self.ledger.keep_recent();
    }

    /// The number of the running task.
    pub fn task(&self) -> usize {
        self.around.tasks.as_ref().map_or(0, |it| it.running(&self.hart.slots))
    }

    /// Whether the latest instructions may still turn out to be the next task's.
    pub fn is_between_tasks(&self) -> bool {
        self.around.tasks.as_ref().is_some_and(|it| it.is_between(&self.hart.slots, &self.ledger))
    }

    /// All that a task has run for, measured or not.
    pub fn cycles_of_task(&self, task: usize) -> u64 {
        let own = |tasks: &Tasks| tasks.cycles_of(task, &self.hart.slots, &self.ledger);
        self.around.tasks.as_deref().map_or(self.ledger.cycles(), own)
    }

    /// By number. Their cycles add up to those that were measured, unless there is none.
    pub fn tasks(&mut self) -> Vec<Task> {
        let Some((tasks, stack)) = self.around.tasks.as_mut().zip(self.around.stack) else {
            return Vec::new();
        };
        tasks.book(&self.hart.slots, &mut self.ledger);
        tasks.hand_over(&mut self.ledger);
        let task = |(account, name): (&Account, String)| {
            let mut profile = Vec::from_iter(account.profile.clone());
            profile.sort_unstable_by_key(|row| row.0);
            Task {
                name,
                cycles: account.share.cycles,
                instructions: account.share.instructions,
                turns: account.turns,
                stack_top: stack.turned(account.top),
                stack_bytes: account.top.saturating_sub(account.measured_low).into(),
                profile,
            }
        };
        let beginnings = Vec::from_iter(tasks.all.iter().map(|it| &it.beginning));
        tasks.all.iter().zip(names(&beginnings, &self.program)).map(task).collect()
    }

    /// The host may have moved the program to the stack for its signals, or back.
    pub(crate) fn notice_hosts_switch(&mut self, site: SiteId) {
        if let Some(tasks) = self.around.tasks.as_mut().filter(|it| it.is_far(&self.hart.slots)) {
            tasks.switch(&mut self.hart.slots, &mut self.ledger, &self.code[site]);
        }
    }

    /// Shows a new task's first instructions to what names it.
    pub(crate) fn follow_task(&mut self, site: SiteId) {
        if let Some(beginning) = self.around.tasks.as_mut().and_then(|it| it.unfinished_beginning())
        {
            let has_trapped = self.record.outcome.trapped;
            beginning.follow(&self.code[site], has_trapped, &self.hart, &self.program);
            self.ledger.follow(beginning.left > 0);
        }
    }
}
