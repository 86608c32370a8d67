#include <gtest/gtest.h>

#include "client/address_ranges.hpp"

namespace tenon::http::client {
namespace {

// Nothing here is connected to.
TEST(AddressRanges, AreNotPublicFromTheirFirstAddressToTheirLast) {
  for (const char* address : {"0.0.0.0",
                              "0.255.255.255",
                              "10.0.0.0",
                              "10.255.255.255",
                              "100.64.0.0",
                              "100.127.255.255",
                              "127.0.0.1",
                              "127.255.255.255",
                              "169.254.0.0",
                              "169.254.255.255",
                              "172.16.0.0",
                              "172.31.255.255",
                              "192.0.0.8",
                              "192.168.0.0",
                              "192.168.255.255",
                              "198.19.255.255",
                              "224.0.0.1",
                              "255.255.255.255",
                              "::",
                              "::1",
                              "::10.0.0.1",
                              "::ffff:127.0.0.1",
                              "64:ff9b::10.0.0.1",
                              "64:ff9b:1::1",
                              "2002:c0a8:1::",
                              "2001::1",
                              "2001:db8::1",
                              "fc00::",
                              "fdff::1",
                              "fe80::1",
                              "fec0::1",
                              "ff02::1"}) {
    EXPECT_FALSE(is_public_address(Poco::Net::IPAddress(address))) << address;
  }
}

TEST(AddressRanges, LeaveTheirNeighboursPublic) {
  for (const char* address :
       {"1.0.0.0", "9.255.255.255", "11.0.0.0", "100.63.255.255", "100.128.0.0", "126.255.255.255", "128.0.0.0",
        "169.253.255.255", "169.255.0.0", "172.15.255.255", "172.32.0.0", "192.169.0.0", "223.255.255.255",
        "::ffff:11.0.0.0", "64:ff9b::11.0.0.0", "2002:b00::", "2001:200::", "2a00::"}) {
    EXPECT_TRUE(is_public_address(Poco::Net::IPAddress(address))) << address;
  }
}

}  // namespace
}  // namespace tenon::http::client
