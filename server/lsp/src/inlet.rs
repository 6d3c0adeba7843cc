//! Keeping from tower-lsp what would end it or fill the memory: a message that is too large, or no JSON-RPC.

use serde_json::{Value as Json, json};
use tokio::io::{self, AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt};

/// The notification that stands in for such a message.
pub const REFUSED: &str = "regreen/refused";
const LARGEST_MESSAGE: u64 = 64 << 20;
const LONGEST_HEADER: u64 = 1 << 10;

/// Ends with the input, or where that has no headers to go by.
pub async fn pass_on(mut from: impl AsyncBufRead + Unpin, mut to: impl AsyncWrite + Unpin) -> io::Result<()> {
    while let Some(length) = next_length(&mut from).await? {
        let (mut body, mut rest) = (Vec::new(), (&mut from).take(length));
        let why = if length > LARGEST_MESSAGE {
            let most = LARGEST_MESSAGE >> 20;
            Some(format!("it is over {most} MB. Close the file that is so large"))
        } else {
            rest.read_to_end(&mut body).await?;
            match serde_json::from_slice::<Json>(&body) {
                Ok(message) => (message["jsonrpc"] != "2.0").then(|| "it is not JSON-RPC 2.0".into()),
                Err(error) => Some(format!("it cannot be read: {error}")),
            }
        };
        if let Some(why) = why {
            let message = format!("A message from the editor was ignored, since {why}.");
            body = json!({ "jsonrpc": "2.0", "method": REFUSED, "params": { "message": message } })
                .to_string()
                .into();
        }
        to.write_all(&[format!("Content-Length: {}\r\n\r\n", body.len()).into_bytes(), body].concat())
            .await?;
        io::copy(&mut rest, &mut io::sink()).await?;
    }
    Ok(())
}

pub(crate) async fn next_length(from: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Option<u64>> {
    let mut length = None;
    loop {
        let mut line = String::new();
        if from.take(LONGEST_HEADER).read_line(&mut line).await? == 0 {
            return Ok(None);
        }
        match line.trim().split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("content-length") => {
                length = value.trim().parse().ok()
            }
            Some(_) if line.starts_with(char::is_alphabetic) => {}
            _ if line.trim().is_empty() && length.is_some() => return Ok(length),
            _ if line.trim().is_empty() => {}
            _ => return Err(io::Error::other("the input has no Content-Length header")),
        }
    }
}
