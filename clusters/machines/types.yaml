# Common machine types, as the clouds list them. `--machine-types FILE` takes more in the same form.
version: 1
types:
  # AWS
  t2.micro: {cpu: 1, memory: 1Gi}
  t2.small: {cpu: 1, memory: 2Gi}
  t2.medium: {cpu: 2, memory: 4Gi}
  t2.large: {cpu: 2, memory: 8Gi}
  t2.xlarge: {cpu: 4, memory: 16Gi}
  t2.2xlarge: {cpu: 8, memory: 32Gi}
  t3.micro: {cpu: 2, memory: 1Gi}
  t3.small: {cpu: 2, memory: 2Gi}
  t3.medium: {cpu: 2, memory: 4Gi}
  t3.large: {cpu: 2, memory: 8Gi}
  t3.xlarge: {cpu: 4, memory: 16Gi}
  t3.2xlarge: {cpu: 8, memory: 32Gi}
  t3a.micro: {cpu: 2, memory: 1Gi}
  t3a.small: {cpu: 2, memory: 2Gi}
  t3a.medium: {cpu: 2, memory: 4Gi}
  t3a.large: {cpu: 2, memory: 8Gi}
  t3a.xlarge: {cpu: 4, memory: 16Gi}
  t3a.2xlarge: {cpu: 8, memory: 32Gi}
  t4g.micro: {cpu: 2, memory: 1Gi, arch: arm64}
  t4g.small: {cpu: 2, memory: 2Gi, arch: arm64}
  t4g.medium: {cpu: 2, memory: 4Gi, arch: arm64}
  t4g.large: {cpu: 2, memory: 8Gi, arch: arm64}
  t4g.xlarge: {cpu: 4, memory: 16Gi, arch: arm64}
  t4g.2xlarge: {cpu: 8, memory: 32Gi, arch: arm64}
  m4.large: {cpu: 2, memory: 8Gi}
  m4.xlarge: {cpu: 4, memory: 16Gi}
  m4.2xlarge: {cpu: 8, memory: 32Gi}
  m4.4xlarge: {cpu: 16, memory: 64Gi}
  m4.10xlarge: {cpu: 40, memory: 160Gi}
  m5.large: {cpu: 2, memory: 8Gi}
  m5.xlarge: {cpu: 4, memory: 16Gi}
  m5.2xlarge: {cpu: 8, memory: 32Gi}
  m5.4xlarge: {cpu: 16, memory: 64Gi}
  m5.8xlarge: {cpu: 32, memory: 128Gi}
  m5.12xlarge: {cpu: 48, memory: 192Gi}
  m5a.large: {cpu: 2, memory: 8Gi}
  m5a.xlarge: {cpu: 4, memory: 16Gi}
  m5a.2xlarge: {cpu: 8, memory: 32Gi}
  m5a.4xlarge: {cpu: 16, memory: 64Gi}
  m5a.8xlarge: {cpu: 32, memory: 128Gi}
  m5a.12xlarge: {cpu: 48, memory: 192Gi}
  m6a.large: {cpu: 2, memory: 8Gi}
  m6a.xlarge: {cpu: 4, memory: 16Gi}
  m6a.2xlarge: {cpu: 8, memory: 32Gi}
  m6a.4xlarge: {cpu: 16, memory: 64Gi}
  m6a.8xlarge: {cpu: 32, memory: 128Gi}
  m6a.12xlarge: {cpu: 48, memory: 192Gi}
  m6g.medium: {cpu: 1, memory: 4Gi, arch: arm64}
  m6g.large: {cpu: 2, memory: 8Gi, arch: arm64}
  m6g.xlarge: {cpu: 4, memory: 16Gi, arch: arm64}
  m6g.2xlarge: {cpu: 8, memory: 32Gi, arch: arm64}
  m6g.4xlarge: {cpu: 16, memory: 64Gi, arch: arm64}
  m6g.8xlarge: {cpu: 32, memory: 128Gi, arch: arm64}
  m6g.12xlarge: {cpu: 48, memory: 192Gi, arch: arm64}
  m6i.large: {cpu: 2, memory: 8Gi}
  m6i.xlarge: {cpu: 4, memory: 16Gi}
  m6i.2xlarge: {cpu: 8, memory: 32Gi}
  m6i.4xlarge: {cpu: 16, memory: 64Gi}
  m6i.8xlarge: {cpu: 32, memory: 128Gi}
  m6i.12xlarge: {cpu: 48, memory: 192Gi}
  m7g.medium: {cpu: 1, memory: 4Gi, arch: arm64}
  m7g.large: {cpu: 2, memory: 8Gi, arch: arm64}
  m7g.xlarge: {cpu: 4, memory: 16Gi, arch: arm64}
  m7g.2xlarge: {cpu: 8, memory: 32Gi, arch: arm64}
  m7g.4xlarge: {cpu: 16, memory: 64Gi, arch: arm64}
  m7g.8xlarge: {cpu: 32, memory: 128Gi, arch: arm64}
  m7g.12xlarge: {cpu: 48, memory: 192Gi, arch: arm64}
  m7i.large: {cpu: 2, memory: 8Gi}
  m7i.xlarge: {cpu: 4, memory: 16Gi}
  m7i.2xlarge: {cpu: 8, memory: 32Gi}
  m7i.4xlarge: {cpu: 16, memory: 64Gi}
  m7i.8xlarge: {cpu: 32, memory: 128Gi}
  m7i.12xlarge: {cpu: 48, memory: 192Gi}
  c4.large: {cpu: 2, memory: 3840Mi}
  c4.xlarge: {cpu: 4, memory: 7680Mi}
  c4.2xlarge: {cpu: 8, memory: 15Gi}
  c4.4xlarge: {cpu: 16, memory: 30Gi}
  c4.8xlarge: {cpu: 36, memory: 60Gi}
  c5.large: {cpu: 2, memory: 4Gi}
  c5.xlarge: {cpu: 4, memory: 8Gi}
  c5.2xlarge: {cpu: 8, memory: 16Gi}
  c5.4xlarge: {cpu: 16, memory: 32Gi}
  c5.9xlarge: {cpu: 36, memory: 72Gi}
  c5.12xlarge: {cpu: 48, memory: 96Gi}
  c5a.large: {cpu: 2, memory: 4Gi}
  c5a.xlarge: {cpu: 4, memory: 8Gi}
  c5a.2xlarge: {cpu: 8, memory: 16Gi}
  c5a.4xlarge: {cpu: 16, memory: 32Gi}
  c5a.8xlarge: {cpu: 32, memory: 64Gi}
  c5a.12xlarge: {cpu: 48, memory: 96Gi}
  c6a.large: {cpu: 2, memory: 4Gi}
  c6a.xlarge: {cpu: 4, memory: 8Gi}
  c6a.2xlarge: {cpu: 8, memory: 16Gi}
  c6a.4xlarge: {cpu: 16, memory: 32Gi}
  c6a.8xlarge: {cpu: 32, memory: 64Gi}
  c6a.12xlarge: {cpu: 48, memory: 96Gi}
  c6g.medium: {cpu: 1, memory: 2Gi, arch: arm64}
  c6g.large: {cpu: 2, memory: 4Gi, arch: arm64}
  c6g.xlarge: {cpu: 4, memory: 8Gi, arch: arm64}
  c6g.2xlarge: {cpu: 8, memory: 16Gi, arch: arm64}
  c6g.4xlarge: {cpu: 16, memory: 32Gi, arch: arm64}
  c6g.8xlarge: {cpu: 32, memory: 64Gi, arch: arm64}
  c6g.12xlarge: {cpu: 48, memory: 96Gi, arch: arm64}
  c6i.large: {cpu: 2, memory: 4Gi}
  c6i.xlarge: {cpu: 4, memory: 8Gi}
  c6i.2xlarge: {cpu: 8, memory: 16Gi}
  c6i.4xlarge: {cpu: 16, memory: 32Gi}
  c6i.8xlarge: {cpu: 32, memory: 64Gi}
  c6i.12xlarge: {cpu: 48, memory: 96Gi}
  c7g.medium: {cpu: 1, memory: 2Gi, arch: arm64}
  c7g.large: {cpu: 2, memory: 4Gi, arch: arm64}
  c7g.xlarge: {cpu: 4, memory: 8Gi, arch: arm64}
  c7g.2xlarge: {cpu: 8, memory: 16Gi, arch: arm64}
  c7g.4xlarge: {cpu: 16, memory: 32Gi, arch: arm64}
  c7g.8xlarge: {cpu: 32, memory: 64Gi, arch: arm64}
  c7g.12xlarge: {cpu: 48, memory: 96Gi, arch: arm64}
  c7i.large: {cpu: 2, memory: 4Gi}
  c7i.xlarge: {cpu: 4, memory: 8Gi}
  c7i.2xlarge: {cpu: 8, memory: 16Gi}
  c7i.4xlarge: {cpu: 16, memory: 32Gi}
  c7i.8xlarge: {cpu: 32, memory: 64Gi}
  c7i.12xlarge: {cpu: 48, memory: 96Gi}
  r5.large: {cpu: 2, memory: 16Gi}
  r5.xlarge: {cpu: 4, memory: 32Gi}
  r5.2xlarge: {cpu: 8, memory: 64Gi}
  r5.4xlarge: {cpu: 16, memory: 128Gi}
  r5.8xlarge: {cpu: 32, memory: 256Gi}
  r5.12xlarge: {cpu: 48, memory: 384Gi}
  r5a.large: {cpu: 2, memory: 16Gi}
  r5a.xlarge: {cpu: 4, memory: 32Gi}
  r5a.2xlarge: {cpu: 8, memory: 64Gi}
  r5a.4xlarge: {cpu: 16, memory: 128Gi}
  r5a.8xlarge: {cpu: 32, memory: 256Gi}
  r5a.12xlarge: {cpu: 48, memory: 384Gi}
  r6g.medium: {cpu: 1, memory: 8Gi, arch: arm64}
  r6g.large: {cpu: 2, memory: 16Gi, arch: arm64}
  r6g.xlarge: {cpu: 4, memory: 32Gi, arch: arm64}
  r6g.2xlarge: {cpu: 8, memory: 64Gi, arch: arm64}
  r6g.4xlarge: {cpu: 16, memory: 128Gi, arch: arm64}
  r6g.8xlarge: {cpu: 32, memory: 256Gi, arch: arm64}
  r6g.12xlarge: {cpu: 48, memory: 384Gi, arch: arm64}
  r6i.large: {cpu: 2, memory: 16Gi}
  r6i.xlarge: {cpu: 4, memory: 32Gi}
  r6i.2xlarge: {cpu: 8, memory: 64Gi}
  r6i.4xlarge: {cpu: 16, memory: 128Gi}
  r6i.8xlarge: {cpu: 32, memory: 256Gi}
  r6i.12xlarge: {cpu: 48, memory: 384Gi}
  r7g.medium: {cpu: 1, memory: 8Gi, arch: arm64}
  r7g.large: {cpu: 2, memory: 16Gi, arch: arm64}
  r7g.xlarge: {cpu: 4, memory: 32Gi, arch: arm64}
  r7g.2xlarge: {cpu: 8, memory: 64Gi, arch: arm64}
  r7g.4xlarge: {cpu: 16, memory: 128Gi, arch: arm64}
  r7g.8xlarge: {cpu: 32, memory: 256Gi, arch: arm64}
  r7g.12xlarge: {cpu: 48, memory: 384Gi, arch: arm64}
  g4dn.xlarge: {cpu: 4, memory: 16Gi, gpus: 1}
  g4dn.2xlarge: {cpu: 8, memory: 32Gi, gpus: 1}
  g4dn.4xlarge: {cpu: 16, memory: 64Gi, gpus: 1}
  g4dn.8xlarge: {cpu: 32, memory: 128Gi, gpus: 1}
  g4dn.12xlarge: {cpu: 48, memory: 192Gi, gpus: 4}
  g4dn.16xlarge: {cpu: 64, memory: 256Gi, gpus: 1}
  g5.xlarge: {cpu: 4, memory: 16Gi, gpus: 1}
  g5.2xlarge: {cpu: 8, memory: 32Gi, gpus: 1}
  g5.4xlarge: {cpu: 16, memory: 64Gi, gpus: 1}
  g5.8xlarge: {cpu: 32, memory: 128Gi, gpus: 1}
  g5.12xlarge: {cpu: 48, memory: 192Gi, gpus: 4}
  g5.16xlarge: {cpu: 64, memory: 256Gi, gpus: 1}
  g5.24xlarge: {cpu: 96, memory: 384Gi, gpus: 4}
  g5.48xlarge: {cpu: 192, memory: 768Gi, gpus: 8}
  g6.xlarge: {cpu: 4, memory: 16Gi, gpus: 1}
  g6.2xlarge: {cpu: 8, memory: 32Gi, gpus: 1}
  g6.4xlarge: {cpu: 16, memory: 64Gi, gpus: 1}
  g6.8xlarge: {cpu: 32, memory: 128Gi, gpus: 1}
  g6.12xlarge: {cpu: 48, memory: 192Gi, gpus: 4}
  g6.16xlarge: {cpu: 64, memory: 256Gi, gpus: 1}
  g6.24xlarge: {cpu: 96, memory: 384Gi, gpus: 4}
  g6.48xlarge: {cpu: 192, memory: 768Gi, gpus: 8}
  p3.2xlarge: {cpu: 8, memory: 61Gi, gpus: 1}
  p3.8xlarge: {cpu: 32, memory: 244Gi, gpus: 4}
  p3.16xlarge: {cpu: 64, memory: 488Gi, gpus: 8}
  p4d.24xlarge: {cpu: 96, memory: 1152Gi, gpus: 8}
  # GCE
  e2-small: {cpu: 2, memory: 2Gi}
  e2-medium: {cpu: 2, memory: 4Gi}
  e2-standard-2: {cpu: 2, memory: 8Gi}
  e2-standard-4: {cpu: 4, memory: 16Gi}
  e2-standard-8: {cpu: 8, memory: 32Gi}
  e2-standard-16: {cpu: 16, memory: 64Gi}
  e2-standard-32: {cpu: 32, memory: 128Gi}
  e2-highmem-2: {cpu: 2, memory: 16Gi}
  e2-highmem-4: {cpu: 4, memory: 32Gi}
  e2-highmem-8: {cpu: 8, memory: 64Gi}
  e2-highmem-16: {cpu: 16, memory: 128Gi}
  e2-highcpu-2: {cpu: 2, memory: 2Gi}
  e2-highcpu-4: {cpu: 4, memory: 4Gi}
  e2-highcpu-8: {cpu: 8, memory: 8Gi}
  e2-highcpu-16: {cpu: 16, memory: 16Gi}
  e2-highcpu-32: {cpu: 32, memory: 32Gi}
  n1-standard-1: {cpu: 1, memory: 3840Mi}
  n1-standard-2: {cpu: 2, memory: 7680Mi}
  n1-standard-4: {cpu: 4, memory: 15Gi}
  n1-standard-8: {cpu: 8, memory: 30Gi}
  n1-standard-16: {cpu: 16, memory: 60Gi}
  n1-standard-32: {cpu: 32, memory: 120Gi}
  n1-highmem-2: {cpu: 2, memory: 13Gi}
  n1-highmem-4: {cpu: 4, memory: 26Gi}
  n1-highmem-8: {cpu: 8, memory: 52Gi}
  n1-highmem-16: {cpu: 16, memory: 104Gi}
  n1-highmem-32: {cpu: 32, memory: 208Gi}
  n2-standard-2: {cpu: 2, memory: 8Gi}
  n2-standard-4: {cpu: 4, memory: 16Gi}
  n2-standard-8: {cpu: 8, memory: 32Gi}
  n2-standard-16: {cpu: 16, memory: 64Gi}
  n2-standard-32: {cpu: 32, memory: 128Gi}
  n2-highmem-2: {cpu: 2, memory: 16Gi}
  n2-highmem-4: {cpu: 4, memory: 32Gi}
  n2-highmem-8: {cpu: 8, memory: 64Gi}
  n2-highmem-16: {cpu: 16, memory: 128Gi}
  n2-highmem-32: {cpu: 32, memory: 256Gi}
  n2-highcpu-2: {cpu: 2, memory: 2Gi}
  n2-highcpu-4: {cpu: 4, memory: 4Gi}
  n2-highcpu-8: {cpu: 8, memory: 8Gi}
  n2-highcpu-16: {cpu: 16, memory: 16Gi}
  n2-highcpu-32: {cpu: 32, memory: 32Gi}
  n2d-standard-2: {cpu: 2, memory: 8Gi}
  n2d-standard-4: {cpu: 4, memory: 16Gi}
  n2d-standard-8: {cpu: 8, memory: 32Gi}
  n2d-standard-16: {cpu: 16, memory: 64Gi}
  n2d-standard-32: {cpu: 32, memory: 128Gi}
  n2d-highmem-2: {cpu: 2, memory: 16Gi}
  n2d-highmem-4: {cpu: 4, memory: 32Gi}
  n2d-highmem-8: {cpu: 8, memory: 64Gi}
  n2d-highmem-16: {cpu: 16, memory: 128Gi}
  n2d-highmem-32: {cpu: 32, memory: 256Gi}
  t2d-standard-1: {cpu: 1, memory: 4Gi}
  t2d-standard-2: {cpu: 2, memory: 8Gi}
  t2d-standard-4: {cpu: 4, memory: 16Gi}
  t2d-standard-8: {cpu: 8, memory: 32Gi}
  t2d-standard-16: {cpu: 16, memory: 64Gi}
  t2d-standard-32: {cpu: 32, memory: 128Gi}
  t2a-standard-1: {cpu: 1, memory: 4Gi, arch: arm64}
  t2a-standard-2: {cpu: 2, memory: 8Gi, arch: arm64}
  t2a-standard-4: {cpu: 4, memory: 16Gi, arch: arm64}
  t2a-standard-8: {cpu: 8, memory: 32Gi, arch: arm64}
  t2a-standard-16: {cpu: 16, memory: 64Gi, arch: arm64}
  t2a-standard-32: {cpu: 32, memory: 128Gi, arch: arm64}
  c2-standard-4: {cpu: 4, memory: 16Gi}
  c2-standard-8: {cpu: 8, memory: 32Gi}
  c2-standard-16: {cpu: 16, memory: 64Gi}
  c2-standard-30: {cpu: 30, memory: 120Gi}
  g2-standard-4: {cpu: 4, memory: 16Gi, gpus: 1}
  g2-standard-8: {cpu: 8, memory: 32Gi, gpus: 1}
  a2-highgpu-1g: {cpu: 12, memory: 85Gi, gpus: 1}
  # Azure
  Standard_B2ms: {cpu: 2, memory: 8Gi}
  Standard_B4ms: {cpu: 4, memory: 16Gi}
  Standard_B8ms: {cpu: 8, memory: 32Gi}
  Standard_B2s: {cpu: 2, memory: 4Gi}
  Standard_DS2_v2: {cpu: 2, memory: 7Gi}
  Standard_DS3_v2: {cpu: 4, memory: 14Gi}
  Standard_DS4_v2: {cpu: 8, memory: 28Gi}
  Standard_DS5_v2: {cpu: 16, memory: 56Gi}
  Standard_D2_v2: {cpu: 2, memory: 7Gi}
  Standard_D3_v2: {cpu: 4, memory: 14Gi}
  Standard_D4_v2: {cpu: 8, memory: 28Gi}
  Standard_D5_v2: {cpu: 16, memory: 56Gi}
  Standard_D2as_v4: {cpu: 2, memory: 8Gi}
  Standard_D4as_v4: {cpu: 4, memory: 16Gi}
  Standard_D8as_v4: {cpu: 8, memory: 32Gi}
  Standard_D16as_v4: {cpu: 16, memory: 64Gi}
  Standard_D32as_v4: {cpu: 32, memory: 128Gi}
  Standard_D2as_v5: {cpu: 2, memory: 8Gi}
  Standard_D4as_v5: {cpu: 4, memory: 16Gi}
  Standard_D8as_v5: {cpu: 8, memory: 32Gi}
  Standard_D16as_v5: {cpu: 16, memory: 64Gi}
  Standard_D32as_v5: {cpu: 32, memory: 128Gi}
  Standard_D2ds_v5: {cpu: 2, memory: 8Gi}
  Standard_D4ds_v5: {cpu: 4, memory: 16Gi}
  Standard_D8ds_v5: {cpu: 8, memory: 32Gi}
  Standard_D16ds_v5: {cpu: 16, memory: 64Gi}
  Standard_D32ds_v5: {cpu: 32, memory: 128Gi}
  Standard_D2s_v3: {cpu: 2, memory: 8Gi}
  Standard_D4s_v3: {cpu: 4, memory: 16Gi}
  Standard_D8s_v3: {cpu: 8, memory: 32Gi}
  Standard_D16s_v3: {cpu: 16, memory: 64Gi}
  Standard_D32s_v3: {cpu: 32, memory: 128Gi}
  Standard_D2s_v4: {cpu: 2, memory: 8Gi}
  Standard_D4s_v4: {cpu: 4, memory: 16Gi}
  Standard_D8s_v4: {cpu: 8, memory: 32Gi}
  Standard_D16s_v4: {cpu: 16, memory: 64Gi}
  Standard_D32s_v4: {cpu: 32, memory: 128Gi}
  Standard_D2s_v5: {cpu: 2, memory: 8Gi}
  Standard_D4s_v5: {cpu: 4, memory: 16Gi}
  Standard_D8s_v5: {cpu: 8, memory: 32Gi}
  Standard_D16s_v5: {cpu: 16, memory: 64Gi}
  Standard_D32s_v5: {cpu: 32, memory: 128Gi}
  Standard_E2s_v3: {cpu: 2, memory: 16Gi}
  Standard_E4s_v3: {cpu: 4, memory: 32Gi}
  Standard_E8s_v3: {cpu: 8, memory: 64Gi}
  Standard_E16s_v3: {cpu: 16, memory: 128Gi}
  Standard_E20s_v3: {cpu: 20, memory: 160Gi}
  Standard_E32s_v3: {cpu: 32, memory: 256Gi}
  Standard_E2s_v5: {cpu: 2, memory: 16Gi}
  Standard_E4s_v5: {cpu: 4, memory: 32Gi}
  Standard_E8s_v5: {cpu: 8, memory: 64Gi}
  Standard_E16s_v5: {cpu: 16, memory: 128Gi}
  Standard_E20s_v5: {cpu: 20, memory: 160Gi}
  Standard_E32s_v5: {cpu: 32, memory: 256Gi}
  Standard_F2s_v2: {cpu: 2, memory: 4Gi}
  Standard_F4s_v2: {cpu: 4, memory: 8Gi}
  Standard_F8s_v2: {cpu: 8, memory: 16Gi}
  Standard_F16s_v2: {cpu: 16, memory: 32Gi}
  Standard_F32s_v2: {cpu: 32, memory: 64Gi}
  Standard_NC4as_T4_v3: {cpu: 4, memory: 28Gi, gpus: 1}
  Standard_NC8as_T4_v3: {cpu: 8, memory: 56Gi, gpus: 1}
  Standard_NC16as_T4_v3: {cpu: 16, memory: 110Gi, gpus: 1}
  Standard_NC6s_v3: {cpu: 6, memory: 112Gi, gpus: 1}
  Standard_NC12s_v3: {cpu: 12, memory: 224Gi, gpus: 2}
  Standard_NC24s_v3: {cpu: 24, memory: 448Gi, gpus: 4}
