//! Keeping a login out of the answer to an LFS batch request.
//!
//! Gitea copies the request's `Authorization` header into that answer, for the client to use on each
//! object. The proxy adds the login to those requests anyway, so any text will do in its place.

use std::io;

use http_body_util::{BodyExt, Either, Limited};
use hyper::body::Incoming;
use hyper::header::{
    ACCEPT_ENCODING, AUTHORIZATION, CONTENT_ENCODING, CONTENT_LENGTH, HeaderValue,
};
use hyper::{Request, Response};

use crate::credential::replace;
use crate::failure::Reply;

/// `pari:pari`.
const DUMMY_LOGIN: &[u8] = b"Basic cGFyaTpwYXJp";

/// A batch holds 100 objects unless the client asks for more.
const MAX_ANSWER: usize = 16 << 20;

/// If this is a batch request, asks for an uncompressed answer and returns the request's login.
pub(crate) fn prepare_batch<B>(request: &mut Request<B>) -> Option<HeaderValue> {
    if !request.uri().path().ends_with("/objects/batch") {
        return None;
    }
    request.headers_mut().remove(ACCEPT_ENCODING);
    request.headers().get(AUTHORIZATION).cloned()
}

/// Reads the whole answer, and replaces `login` in it.
pub(crate) async fn without_login(
    response: Response<Incoming>,
    login: &HeaderValue,
) -> io::Result<Reply> {
    let (mut head, body) = response.into_parts();
    if head.headers.get(CONTENT_ENCODING).is_some_and(|encoding| encoding != "identity") {
        return Err(io::Error::other("it compressed an answer unasked"));
    }
    let body = Limited::new(body, MAX_ANSWER).collect().await.map_err(io::Error::other)?.to_bytes();
    let body = replace(&body, login.as_bytes(), DUMMY_LOGIN).map_or(body, Into::into);
    head.headers.remove(CONTENT_LENGTH);
    Ok(Response::from_parts(head, Either::Right(body.into())))
}
