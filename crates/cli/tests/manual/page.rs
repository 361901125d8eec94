//! What a page asks its reader to do, taken from its code blocks.

use regex::Regex;

#[derive(Debug, PartialEq)]
pub enum Step {
    Save { name: String, text: String },
    Run(Shown),
}

/// A command, and what the page says of its result.
#[derive(Debug, PartialEq)]
pub struct Shown {
    pub line: usize,
    pub command: String,
    pub output: Option<Vec<String>>,
}

impl Shown {
    pub fn status(&self) -> &str {
        self.command.rsplit_once("# exits with ").map_or("0", |(_, status)| status.trim())
    }

    /// Whether the page shows this output. Blanks do not count, and `...` stands for any text.
    pub fn shows(&self, printed: &str) -> bool {
        let Some(shown) = &self.output else { return true };
        let tidy = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
        let pattern = |line: String| match line.as_str() {
            "" => String::new(),
            "..." => "(?:.*\n)*".to_owned(),
            line => regex::escape(line).replace(r"\.\.\.", ".*") + "\n",
        };
        let pattern: String = shown.iter().map(|line| pattern(tidy(line))).collect();
        let lines = printed.lines().map(tidy).filter(|line| !line.is_empty());
        let printed: String = lines.map(|line| line + "\n").collect();
        Regex::new(&format!("^{pattern}$")).unwrap().is_match(&printed)
    }
}

/// The steps of a page, or the line of a command that would not be run.
pub fn steps(page: &str) -> Result<Vec<Step>, usize> {
    let mut steps = Vec::new();
    let mut lines = (1..).zip(page.lines());
    while let Some((_, line)) = lines.next() {
        let Some(info) = line.trim_start().strip_prefix("```") else { continue };
        let indent = &line[..line.len() - line.trim_start().len()];
        let block = lines.by_ref().take_while(|(_, line)| line.trim() != "```");
        let mut block = block.map(|(at, line)| (at, line.strip_prefix(indent).unwrap_or(line)));
        if let Some((_, title)) = info.split_once("title=") {
            let text = block.map(|(_, line)| format!("{line}\n")).collect();
            steps.push(Step::Save { name: title.trim_matches('"').to_owned(), text });
        } else if matches!(info, "sh" | "console") {
            steps.extend(commands(block, info == "console")?.into_iter().map(Step::Run));
        } else if let Some((at, _)) = block.find(|(_, line)| is_command(line)) {
            return Err(at);
        }
    }
    Ok(steps)
}

/// The lines outside code blocks, with their numbers.
pub fn prose(page: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut is_in_block = false;
    (1..).zip(page.lines()).filter(move |(_, line)| {
        let is_fence = line.trim_start().starts_with("```");
        is_in_block ^= is_fence;
        !is_in_block && !is_fence
    })
}

fn is_command(line: &str) -> bool {
    ["$ ", "coresweep ", "cargo "].iter().any(|start| line.trim_start().starts_with(start))
}

fn commands<'a>(
    block: impl Iterator<Item = (usize, &'a str)>,
    has_output: bool,
) -> Result<Vec<Shown>, usize> {
    let mut commands: Vec<Shown> = Vec::new();
    for (at, line) in block {
        let command = if has_output { line.strip_prefix("$ ") } else { Some(line) };
        match (commands.last_mut(), command) {
            (Some(last), _) if last.command.ends_with('\\') => last.command += &format!("\n{line}"),
            (_, Some(command)) if command.is_empty() || command.starts_with('#') => {}
            (_, Some(command)) => commands.push(Shown {
                line: at,
                command: command.to_owned(),
                output: has_output.then(Vec::new),
            }),
            (Some(last), None) => last.output.get_or_insert_default().push(line.to_owned()),
            (None, None) => return Err(at),
        }
    }
    Ok(commands)
}
