//! Where a bucket is and whose keys open it, from the `AWS_*` variables and then the profile files.
//!
//! Nothing else is asked: no metadata service, sign-on portal or helper program.

use std::path::{Path, PathBuf};

use ini::{Ini, ParseOption};
use rusty_s3::{Bucket, Credentials, UrlStyle};
use url::{Host, Url};

use super::url::mount_hint;
use crate::error::{Error, Result};

const DEFAULT_REGION: &str = "us-east-1";

/// Services that want the bucket's name in the host's.
const VIRTUAL_HOSTS: [&str; 4] = [".amazonaws.com", ".amazonaws.com.cn", ".myhuaweicloud.com", ".myhuaweicloud.eu"];

/// The ways in which a profile may get its keys from elsewhere.
const INDIRECT_KEYS: [&str; 4] = ["role_arn", "sso_session", "sso_start_url", "credential_process"];

type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

pub struct Settings {
    pub bucket: Bucket,
    /// Without any, requests are not signed.
    pub credentials: Option<Credentials>,
    pub certificates: Option<PathBuf>,
}

impl Settings {
    pub fn read(scheme: &str, bucket: &str, variables: Variables) -> Result<Self> {
        let variable = |name: &str| variables(name).map(|value| value.trim().to_owned()).filter(|it| !it.is_empty());
        let profile = Profile::read(&variable)?;
        let setting = |names: &[&str], key| names.iter().find_map(|name| variable(name)).or_else(|| profile.get(key));
        let credentials = credentials(&variable, &profile)?;
        let region = setting(&["AWS_REGION", "AWS_DEFAULT_REGION"], "region");
        if region.as_ref().is_some_and(|name| !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))) {
            return Err(Error::sql("AWS_REGION is not the name of a region"));
        }
        let unset = |names: &str| {
            let root = format!("{scheme}://{bucket}");
            Error::sql(format!("nothing says how to reach `{root}`"))
                .hint(format!("set {names}, or {}", mount_hint(&root)))
        };
        let endpoint = match (setting(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"], "endpoint_url"), region.as_deref())
        {
            (Some(endpoint), _) => endpoint,
            (None, Some(region)) if scheme == "obs" => format!("https://obs.{region}.myhuaweicloud.com"),
            (None, None) if scheme == "obs" => return Err(unset("AWS_REGION or AWS_ENDPOINT_URL and your keys")),
            (None, None) if credentials.is_none() => return Err(unset("AWS_REGION or AWS_ENDPOINT_URL and any keys")),
            (None, Some(region)) if region.starts_with("cn-") => format!("https://s3.{region}.amazonaws.com.cn"),
            (None, region) => format!("https://s3.{}.amazonaws.com", region.unwrap_or(DEFAULT_REGION)),
        };
        let bad_endpoint =
            || Error::sql("the endpoint is not a URL such as https://host:9000").hint("see AWS_ENDPOINT_URL");
        let endpoint = Url::parse(&endpoint).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let endpoint = endpoint.ok_or_else(bad_endpoint)?;
        let style = match setting(&["AWS_S3_ADDRESSING_STYLE"], "addressing_style").as_deref() {
            Some("path") => UrlStyle::Path,
            Some("virtual") => UrlStyle::VirtualHost,
            Some("auto") | None => usual_style(scheme, bucket, &endpoint),
            Some(other) => {
                return Err(Error::sql(format!("the addressing style is path, virtual or auto, not `{other}`")));
            }
        };
        let bucket = Bucket::new(endpoint, style, bucket.to_owned(), region.unwrap_or(DEFAULT_REGION.into()))
            .map_err(|_| Error::sql(format!("`{bucket}` cannot be part of the endpoint's host name")))?;
        Ok(Self { bucket, credentials, certificates: setting(&["AWS_CA_BUNDLE"], "ca_bundle").map(PathBuf::from) })
    }
}

fn usual_style(scheme: &str, bucket: &str, endpoint: &Url) -> UrlStyle {
    // Amazon's certificate does not cover a name with a dot, and its oldest buckets have names that no host can.
    let fits_host = bucket.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
    match endpoint.host() {
        Some(Host::Domain(host)) if scheme == "obs" && host.contains('.') => UrlStyle::VirtualHost,
        Some(Host::Domain(host)) if fits_host && VIRTUAL_HOSTS.iter().any(|end| host.ends_with(end)) => {
            UrlStyle::VirtualHost
        }
        _ => UrlStyle::Path,
    }
}

/// The key, the secret and the token all come from one place.
fn credentials(variable: Variables, profile: &Profile) -> Result<Option<Credentials>> {
    const NAMES: [&str; 3] = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];
    let values = match NAMES.map(variable) {
        [None, None, _] if let Some(way) = INDIRECT_KEYS.iter().find(|way| profile.get(way).is_some()) => {
            let error = Error::sql(format!("the AWS profile gets its keys by `{way}`, which Stoa does not follow"));
            return Err(error.hint("`aws configure export-credentials --format env` prints them as variables"));
        }
        [None, None, _] => NAMES.map(|name| profile.get(name)),
        values => values,
    };
    match values {
        [Some(key), Some(secret), Some(token)] => Ok(Some(Credentials::new_with_token(key, secret, token))),
        [Some(key), Some(secret), None] => Ok(Some(Credentials::new(key, secret))),
        [None, None, _] => Ok(None),
        _ => Err(Error::sql("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set")),
    }
}

/// A profile's keys and values. Of two with one key, the first counts.
struct Profile(Vec<(String, String)>);

impl Profile {
    fn read(variable: Variables) -> Result<Self> {
        let file = |name, usual: &str| {
            let in_home = || Some(Path::new(&variable("HOME")?).join(".aws").join(usual));
            let path = variable(name).map(PathBuf::from).or_else(in_home);
            path.filter(|path| path.exists()).map_or_else(|| Ok(Ini::new()), |path| read_ini(&path))
        };
        let (keys, config) = (file("AWS_SHARED_CREDENTIALS_FILE", "credentials")?, file("AWS_CONFIG_FILE", "config")?);
        let name = variable("AWS_PROFILE").unwrap_or("default".into());
        let sections = [
            keys.section(Some(&name)),
            config.section(Some(format!("profile {name}"))),
            config.section(Some(&name)).filter(|_| name == "default"),
        ];
        if name != "default" && sections.iter().all(Option::is_none) {
            return Err(Error::sql(format!("no AWS profile named `{name}`")).hint("see AWS_PROFILE"));
        }
        let own = sections.into_iter().flatten();
        let services = own.clone().find_map(|own| config.section(Some(format!("services {}", own.get("services")?))));
        // There each service is a key with no value, above the settings that are its own.
        let of_s3 = services.into_iter().flat_map(|services| services.iter()).skip_while(|(key, _)| *key != "s3");
        let pairs = of_s3.skip(1).take_while(|(_, value)| !value.is_empty()).chain(own.flat_map(|own| own.iter()));
        Ok(Self(pairs.map(|(key, value)| (key.into(), value.into())).collect()))
    }

    fn get(&self, key: &str) -> Option<String> {
        let found = self.0.iter().find(|(known, value)| known.eq_ignore_ascii_case(key) && !value.is_empty());
        found.map(|(_, value)| value.clone())
    }
}

fn read_ini(path: &Path) -> Result<Ini> {
    let literally = ParseOption { enabled_quote: false, enabled_escape: false, ..ParseOption::default() };
    Ini::load_from_file_opt(path, literally).map_err(|cause| match cause {
        ini::Error::Io(cause) => Error::from(cause).in_file(path),
        // The parser's own words could quote a key.
        ini::Error::Parse(cause) => Error::sql("the AWS profile file is malformed").on_line(path, cause.line as u64),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The bucket's address, region and key under these variables, or the error.
    fn settings(url: &str, variables: &str) -> String {
        let (scheme, bucket) = url.split_once("://").unwrap();
        let pairs = variables.split(' ').filter_map(|pair| pair.split_once('='));
        let variable = |name: &str| pairs.clone().find(|(known, _)| name.ends_with(known)).map(|(_, it)| it.into());
        match Settings::read(scheme, bucket, &variable) {
            Ok(Settings { bucket, credentials, .. }) => {
                format!("{} {} {}", bucket.base_url(), bucket.region(), credentials.as_ref().map_or("-", |it| it.key()))
            }
            Err(error) => error.message().into(),
        }
    }

    #[test]
    fn builds_each_service_its_kind_of_address() {
        let cases = [
            ("s3://b", "KEY_ID=k ACCESS_KEY=s", "https://b.s3.us-east-1.amazonaws.com/ us-east-1 k"),
            ("s3a://b", "REGION=eu-west-1", "https://b.s3.eu-west-1.amazonaws.com/ eu-west-1 -"),
            ("s3://a.b", "REGION=cn-north-1", "https://s3.cn-north-1.amazonaws.com.cn/a.b/ cn-north-1 -"),
            ("obs://b", "REGION=cn-north-4", "https://b.obs.cn-north-4.myhuaweicloud.com/ cn-north-4 -"),
            ("obs://b", "URL=https://obs.example.com", "https://b.obs.example.com/ us-east-1 -"),
            ("obs://b", "URL=http://127.0.0.1:9000", "http://127.0.0.1:9000/b/ us-east-1 -"),
            ("s3://b", "URL=http://store.lan URL_S3=http://s3.lan", "http://s3.lan/b/ us-east-1 -"),
            ("s3://b", "URL=http://store.lan STYLE=virtual", "http://b.store.lan/ us-east-1 -"),
            ("s3://b", "", "nothing says how to reach `s3://b`"),
            ("obs://b", "KEY_ID=k ACCESS_KEY=s", "nothing says how to reach `obs://b`"),
            ("s3://b", "KEY_ID=k", "only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set"),
            ("s3://b", "URL=store.lan:9000", "the endpoint is not a URL such as https://host:9000"),
            ("s3://b", "REGION=example.com/", "AWS_REGION is not the name of a region"),
        ];
        for (url, variables, expected) in cases {
            assert_eq!(settings(url, variables), expected, "{url} with {variables}");
        }
    }

    #[test]
    fn takes_from_profiles_what_variables_leave_open() {
        let home = tempfile::tempdir().unwrap();
        let keys = "\u{feff}[default]\r\naws_access_key_id = usual\r\naws_secret_access_key = s\r\n\
            ; the shop\n[shop]\nAWS_ACCESS_KEY_ID=shop\nAWS_SECRET_ACCESS_KEY=s/+=\n";
        let config = "[default]\nregion = eu-west-1\ns3 =\n  addressing_style = path\n\
            [profile shop]\nservices = own\nendpoint_url = http://all.lan\n[profile sso]\nsso_session = x\n\
            [services own]\nsqs =\n  endpoint_url = http://sqs.lan\ns3 =\n  endpoint_url = http://s3.lan\n";
        std::fs::create_dir(home.path().join(".aws")).unwrap();
        std::fs::write(home.path().join(".aws/credentials"), keys).unwrap();
        std::fs::write(home.path().join(".aws/config"), config).unwrap();
        let cases = [
            ("", "https://s3.eu-west-1.amazonaws.com/b/ eu-west-1 usual"),
            ("KEY_ID=k ACCESS_KEY=s REGION=us-west-2", "https://s3.us-west-2.amazonaws.com/b/ us-west-2 k"),
            ("PROFILE=shop", "http://s3.lan/b/ us-east-1 shop"),
            ("PROFILE=shp", "no AWS profile named `shp`"),
            ("PROFILE=sso", "the AWS profile gets its keys by `sso_session`, which Stoa does not follow"),
        ];
        for (variables, expected) in cases {
            assert_eq!(settings("s3://b", &format!("HOME={} {variables}", home.path().display())), expected);
        }
    }
}
