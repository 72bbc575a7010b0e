//! The tools.

use litemcp::prelude::*;

use crate::HelpDesk;
use crate::database::{Issue, Issues, tenant};

/// So that a help desk without a last page cannot fill the database.
const MAX_PAGES: u32 = 1000;

/// List the open issues, oldest first.
#[tool(read_only)]
async fn list_issues(issues: &mut Issues, ctx: &CallContext) -> Result<Paged<Issue>, ToolError> {
    let after = ctx.page_start()?.unwrap_or(0);
    Ok(Paged::by_key(issues.open(after).await?, |issue| issue.id))
}

/// Open an issue.
#[tool(retry_safe, destructive = false)]
async fn open_issue(
    #[schemars(length(min = 1, max = 200))] title: String,
    issues: &mut Issues,
    ctx: &CallContext,
) -> Result<Issue, ToolError> {
    issues.add(&title, ctx.idempotency_key().ok_or("this call has no key")?).await
}

/// Close an issue, and tell the help desk.
#[tool(idempotent)]
async fn close_issue(
    id: i64,
    issues: &mut Issues,
    help_desk: &HelpDesk,
    ctx: &CallContext,
) -> Result<Issue, ToolError> {
    let issue = issues.close(id).await?;
    // If this fails, the issue stays open.
    help_desk.mark_solved(tenant(ctx)?, id).await?;
    Ok(issue)
}

/// Open an issue for each ticket of the help desk that has none, and count the tickets. It can take a while.
#[tool(task, idempotent, destructive = false)]
async fn import_tickets(help_desk: &HelpDesk, ctx: &CallContext) -> Result<usize, ToolError> {
    let mut total = 0;
    for page in 1..=MAX_PAGES {
        // A long job commits step by step, so that it holds no connection while it waits.
        let import = async || {
            let tickets = help_desk.tickets(tenant(ctx)?, page).await?;
            let mut issues = Issues::begin(ctx).await?;
            for ticket in &tickets {
                issues.add(&ticket.subject, &format!("ticket {}", ticket.number)).await?;
            }
            issues.commit().await.map(|()| tickets.len())
        };
        match ctx.once_async(&format!("page {page}"), import).await? {
            0 => return Ok(total),
            count => total += count,
        }
        ctx.progress(page.into(), None, "pages imported");
    }
    Err(ToolError::upstream(format!("the help desk has more than {MAX_PAGES} pages"))
        .retryable(false))
}
