mod applying;
mod terms;
