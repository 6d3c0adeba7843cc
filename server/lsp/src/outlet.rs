//! The way to the editor, on which secrets are taken out.

use regreen_core::secrets::redact_json;
use serde_json::Value as Json;
use tokio::io;
use tokio::io::{AsyncBufRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use crate::inlet::next_length;

pub async fn pass_on(mut from: impl AsyncBufRead + Unpin, mut to: impl AsyncWrite + Unpin) -> io::Result<()> {
    while let Some(length) = next_length(&mut from).await? {
        let mut body = Vec::new();
        (&mut from).take(length).read_to_end(&mut body).await?;
        let mut message: Json = serde_json::from_slice(&body)?;
        // An id is the editor's own, and must come back as it was.
        for part in ["params", "result", "error"] {
            message.get_mut(part).into_iter().for_each(redact_json);
        }
        let body = message.to_string();
        // An editor may quit without reading on. tower-lsp would then panic over its last messages.
        let _ = to.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes()).await;
        let _ = to.flush().await;
    }
    Ok(())
}
