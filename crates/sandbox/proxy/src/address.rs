//! Which addresses and names are not public.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, UdpSocket};

/// Clouds' metadata services, where they are not link-local.
const METADATA: [IpAddr; 8] = [
    IpAddr::V4(Ipv4Addr::new(100, 100, 100, 200)), // Alibaba
    IpAddr::V4(Ipv4Addr::new(168, 63, 129, 16)),   // Azure
    IpAddr::V4(Ipv4Addr::new(192, 0, 0, 192)),     // Oracle
    IpAddr::V6(Ipv6Addr::new(0xfd00, 0xc1, 0, 0, 0, 0, 0xa9fe, 0xa9fe)), // Oracle
    IpAddr::V6(Ipv6Addr::new(0xfd00, 0x42, 0, 0, 0, 0, 0, 0x42)), // Scaleway
    IpAddr::V6(Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x23)), // AWS, for pods
    IpAddr::V6(Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254)), // AWS
    IpAddr::V6(Ipv6Addr::new(0xfd20, 0xce, 0, 0, 0, 0, 0, 0x254)), // Google
];

/// The addresses that a host's name may resolve to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addresses {
    /// As [`Self::Public`], and none of this machine's own.
    Remote,
    /// All but the loopback, link-local and multicast addresses, and clouds' metadata services.
    /// Private networks count as public, since that is where mirrors are.
    Public,
    /// Any address.
    Any,
}

impl Addresses {
    /// Whether `address` is among these.
    pub fn contains(self, address: IpAddr) -> bool {
        match self {
            Self::Remote => is_public(address) && !is_own(address.to_canonical()),
            Self::Public => is_public(address),
            Self::Any => true,
        }
    }
}

/// A UDP socket can be bound and connected only with an address of this machine. Nothing is sent.
fn is_own(address: IpAddr) -> bool {
    UdpSocket::bind((address, 0)).is_ok_and(|socket| socket.connect((address, 9)).is_ok())
}

fn is_public(address: IpAddr) -> bool {
    let special = match address {
        IpAddr::V4(v4) => {
            v4.octets()[0] == 0 || v4.is_loopback() || v4.is_link_local() || v4.is_broadcast()
        }
        IpAddr::V6(v6) => {
            v6.is_unicast_link_local() || embedded(v6).is_some_and(|v4| !is_public(v4.into()))
        }
    };
    !(special || address.is_multicast() || METADATA.contains(&address))
}

/// The IPv4 address in a mapped, compatible or NAT64 one. `::` and `::1` fall in 0.0.0.0/8.
fn embedded(address: Ipv6Addr) -> Option<Ipv4Addr> {
    match address.segments() {
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] => Some(((high as u32) << 16 | low as u32).into()),
        _ => address.to_ipv4(),
    }
}

/// The addresses of a host that needs no lookup: an address, or a name of the loopback.
pub(crate) fn literal(host: &str) -> Option<Vec<IpAddr>> {
    if host.rsplit('.').next() == Some("localhost") {
        return Some(vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]);
    }
    host.parse().ok().map(|address| vec![address])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn this_machine_its_link_and_metadata_services_are_not_public() {
        let addresses = "127.0.0.1 127.8.9.10 0.0.0.0 0.1.2.3 169.254.169.254 169.254.170.2 \
            224.0.0.1 255.255.255.255 100.100.100.200 168.63.129.16 :: ::1 fe80::1 febf::1 \
            ff02::1 fd00:ec2::254 ::ffff:127.0.0.1 ::ffff:169.254.169.254 ::ffff:224.0.0.1 \
            ::ffff:100.100.100.200 ::127.0.0.1 64:ff9b::169.254.169.254";
        for address in addresses.split(' ') {
            assert!(!is_public(address.parse().unwrap()), "{address}");
        }
    }

    #[test]
    fn the_internet_and_private_networks_are_public() {
        let addresses = "192.0.2.1 10.0.0.1 192.168.1.1 100.100.100.201 169.253.0.1 2001:db8::1 \
            fd12::1 ::ffff:192.0.2.1 64:ff9b::192.0.2.1";
        for address in addresses.split(' ') {
            assert!(is_public(address.parse().unwrap()), "{address}");
        }
    }

    #[test]
    fn the_loopbacks_names_need_no_lookup() {
        assert!(literal("app.localhost").unwrap().iter().all(IpAddr::is_loopback));
        assert_eq!(literal("2001:db8::1"), Some(vec!["2001:db8::1".parse().unwrap()]));
        assert_eq!(literal("notlocalhost"), None);
        assert_eq!(literal("localhost.example.com"), None);
    }
}
