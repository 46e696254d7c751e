//! `stoa spark`: a script or report as ever, in sessions that use Spark.

use std::io::{Write, stdout};

use stoa::{Result, Spark};

use crate::arguments::{Cluster, Options, SparkArguments, SparkCommand, misuse};
use crate::launcher::Launcher;
use crate::reports;

pub fn run(SparkArguments { report, source, print }: SparkArguments, mut options: Options) -> Result<()> {
    if !print && options.cluster.deploy_mode.as_deref() == Some("cluster") {
        misuse("the driver must run on this machine: leave out --deploy-mode, or submit what --print gives");
    }
    let mut arguments = std::mem::take(&mut options.cluster).arguments();
    let settings = options.hiveconf.iter().filter(|(name, _)| name.starts_with("spark."));
    arguments.extend(settings.flat_map(|(name, value)| ["--conf".into(), format!("{name}={value}")]));
    if print && (options.output.is_some() || options.format.is_some() || options.chart.is_some()) {
        misuse("--print writes SQL to standard output, and so takes no -o, --format or --chart");
    } else if print && !arguments.is_empty() {
        options.tell(&["note: of --master, --conf and the like, the SQL holds only what SET can change".into()]);
    }
    let spark = if print { Spark::printing()? } else { Spark::connected(Launcher::find(arguments)?) };
    options.spark = Some(spark.clone());
    match (report, source.is_given()) {
        (Some(SparkCommand::Report(arguments)), false) => reports::run(arguments, &options)?,
        (Some(_), true) => misuse("give a script or a report, not both"),
        (None, _) => {
            let script = source.read()?.unwrap_or_else(|| misuse("give a script with -f or -e, or a report"));
            options.run_alone(script)?;
        }
    }
    if print {
        stdout().write_all(spark.printed()?.as_bytes())?;
    }
    Ok(())
}

impl Cluster {
    /// The same options for spark-submit.
    pub fn arguments(&self) -> Vec<String> {
        let given = [
            ("--master", &self.master),
            ("--deploy-mode", &self.deploy_mode),
            ("--name", &self.name),
            ("--queue", &self.queue),
            ("--num-executors", &self.num_executors),
            ("--executor-cores", &self.executor_cores),
            ("--executor-memory", &self.executor_memory),
            ("--driver-cores", &self.driver_cores),
            ("--driver-memory", &self.driver_memory),
        ];
        given.into_iter().filter_map(|(option, value)| Some([option.into(), value.clone()?])).flatten().collect()
    }
}
