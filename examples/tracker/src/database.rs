//! The queries. Each one on issues names its tenant.

use litemcp::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use sqlx::{FromRow, PgPool, Postgres, Transaction};

const FAILED: &str = "the database failed";

#[derive(FromRow, JsonSchema, Serialize)]
pub(crate) struct Issue {
    pub(crate) id: i64,
    pub(crate) title: String,
    is_open: bool,
}

/// Connects, and makes the tables that are missing.
pub async fn connect(url: &str) -> sqlx::Result<PgPool> {
    let pool = PgPool::connect(url).await?;
    sqlx::raw_sql(include_str!("schema.sql")).execute(&pool).await?;
    Ok(pool)
}

pub(crate) async fn ping(pool: &PgPool) -> Result<(), ToolError> {
    sqlx::query("SELECT 1").execute(pool).await.map(drop).or_upstream(FAILED)
}

pub(crate) async fn identify(pool: &PgPool, token: Option<&str>) -> Result<Caller, ToolError> {
    let unknown =
        || ToolError::unauthorized("send a valid token as `Authorization: Bearer <token>`");
    let query = sqlx::query_as("SELECT tenant, owner FROM tokens WHERE sha256 = sha256($1)");
    let found = query.bind(token.ok_or_else(unknown)?.as_bytes()).fetch_optional(pool).await;
    let (tenant, owner): (String, String) = found.or_upstream(FAILED)?.ok_or_else(unknown)?;
    Ok(Caller::new(owner).with_tenant(tenant))
}

/// The issues of the caller's tenant, in a transaction.
pub(crate) struct Issues {
    transaction: Transaction<'static, Postgres>,
    tenant: String,
}

impl Issues {
    pub(crate) async fn begin(ctx: &CallContext) -> Result<Self, ToolError> {
        let tenant = tenant(ctx)?.to_owned();
        Ok(Self { transaction: ctx.state::<PgPool>()?.begin().await.or_upstream(FAILED)?, tenant })
    }

    pub(crate) async fn commit(self) -> Result<(), ToolError> {
        self.transaction.commit().await.or_upstream(FAILED)
    }

    /// Gives the earlier issue if this origin has made one.
    pub(crate) async fn add(&mut self, title: &str, origin: &str) -> Result<Issue, ToolError> {
        let query = sqlx::query_as(
            "INSERT INTO issues (tenant, title, origin) VALUES ($1, $2, $3)
             ON CONFLICT (tenant, origin) DO UPDATE SET origin = excluded.origin RETURNING *",
        );
        // PostgreSQL's text cannot hold this character.
        let query = query.bind(&self.tenant).bind(title.replace('\0', "")).bind(origin);
        query.fetch_one(&mut *self.transaction).await.or_upstream(FAILED)
    }

    pub(crate) async fn close(&mut self, id: i64) -> Result<Issue, ToolError> {
        let query = sqlx::query_as(
            "UPDATE issues SET is_open = false WHERE tenant = $1 AND id = $2 RETURNING *",
        );
        let found = query.bind(&self.tenant).bind(id).fetch_optional(&mut *self.transaction).await;
        found
            .or_upstream(FAILED)?
            .ok_or_else(|| ToolError::not_found(format!("no issue has the id {id}")))
    }

    pub(crate) async fn open(&mut self, after: i64) -> Result<Vec<Issue>, ToolError> {
        let query = sqlx::query_as(
            "SELECT * FROM issues WHERE tenant = $1 AND is_open AND id > $2 ORDER BY id LIMIT 500",
        );
        query
            .bind(&self.tenant)
            .bind(after)
            .fetch_all(&mut *self.transaction)
            .await
            .or_upstream(FAILED)
    }
}

pub(crate) fn tenant(ctx: &CallContext) -> Result<&str, ToolError> {
    ctx.caller().and_then(Caller::tenant).ok_or_else(|| ToolError::unauthorized("sign in first"))
}
