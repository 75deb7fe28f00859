//! The counters of a network namespace that rise when a connection goes nowhere.

/// Three counters from `/proc/net/snmp`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counters {
    /// Attempts to reach an IPv4 address beyond the loopback.
    pub(super) no_route: u64,
    /// Datagrams to a closed loopback port, such as that of the host's name server.
    pub(super) no_udp_port: u64,
    /// TCP connections that were refused.
    pub(super) refused: u64,
}

impl Counters {
    pub(crate) fn read() -> Self {
        Self::parse(&std::fs::read_to_string("/proc/net/snmp").unwrap_or_default())
    }

    /// By how much each has risen since `earlier`.
    pub(crate) fn since(self, earlier: Self) -> Self {
        Self {
            no_route: self.no_route.saturating_sub(earlier.no_route),
            no_udp_port: self.no_udp_port.saturating_sub(earlier.no_udp_port),
            refused: self.refused.saturating_sub(earlier.refused),
        }
    }

    fn parse(table: &str) -> Self {
        Self {
            no_route: counter(table, "Ip:", "OutNoRoutes").unwrap_or(0),
            no_udp_port: counter(table, "Udp:", "NoPorts").unwrap_or(0),
            refused: counter(table, "Tcp:", "AttemptFails").unwrap_or(0),
        }
    }
}

/// Each protocol has a row of names and then a row of values.
fn counter(table: &str, protocol: &str, name: &str) -> Option<u64> {
    let mut rows = table.lines().filter(|row| row.starts_with(protocol));
    let column = rows.next()?.split(' ').position(|heading| heading == name)?;
    rows.next()?.split(' ').nth(column)?.parse().ok()
}
