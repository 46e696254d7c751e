//! From a JDBC URL and its options to the settings of a connection.

use std::time::Duration;

use postgres::Config;
use url::{Host, Url};

use crate::database::options::Options;
use crate::error::{Error, Result};

const CONNECT_SECONDS: u64 = 10;

/// How long a connection may go unanswered by the server's machine before it counts as cut.
const SILENCE: Duration = Duration::from_secs(300);

/// `rest` is what follows `jdbc:postgresql:`, which is `//host:port/database?parameters` or only the end of that.
pub fn config(rest: &str, options: &mut Options) -> Result<Config> {
    let invalid = || Error::sql("the url is not of the form jdbc:postgresql://host:port/database");
    let host = if rest.starts_with("//") { "" } else { "//localhost/" };
    let url = Url::parse(&format!("postgresql:{host}{rest}")).map_err(|_| invalid())?;
    options.add_parameters(&url)?;
    let mut config = Config::new();
    match url.host().ok_or_else(invalid)? {
        Host::Ipv6(address) => config.host(&address.to_string()),
        host => config.host(&host.to_string()),
    };
    config.port(url.port().unwrap_or(5432)).application_name("stoa");
    let decoded = |part: &str| {
        Some(percent_encoding::percent_decode_str(part).decode_utf8_lossy().into_owned()).filter(|it| !it.is_empty())
    };
    let variable = |name| std::env::var(name).ok();
    if let Some(database) = decoded(url.path().trim_start_matches('/')) {
        config.dbname(&database);
    }
    if let Some(user) = options.take("user").or_else(|| decoded(url.username())).or_else(|| variable("PGUSER")) {
        config.user(&user);
    }
    if let Some(password) =
        options.take("password").or_else(|| decoded(url.password()?)).or_else(|| variable("PGPASSWORD"))
    {
        config.password(password);
    }
    let seconds = options.take("connectTimeout").map_or(Ok(CONNECT_SECONDS), |text| text.parse());
    if let seconds @ 1.. = seconds.map_err(|_| Error::sql("`connectTimeout` is a number of seconds"))? {
        config.connect_timeout(Duration::from_secs(seconds));
    }
    config.keepalives_idle(SILENCE / 10).tcp_user_timeout(SILENCE);
    Ok(config)
}
