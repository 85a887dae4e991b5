apiVersion: v1
items:
- apiVersion: v1
  data:
    password: VDZPSjJFS0wySU5BTDJJNkkyS1VFSFZUU0w=
    username: YXBw
  kind: Secret
  metadata:
    annotations:
      certlatch.io/owner: certlatch
    creationTimestamp: "2026-12-30T01:23:07Z"
    labels:
      certlatch.io/set: app
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:password: {}
          f:username: {}
        f:type: {}
      manager: capture
      operation: Update
      time: "2026-12-30T01:23:07Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:certlatch.io/owner: {}
      manager: kubectl-annotate
      operation: Update
      time: "2026-12-30T01:23:07Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:certlatch.io/set: {}
      manager: certlatch
      operation: Update
      time: "2026-12-30T01:23:08Z"
    name: app-adopted
    namespace: store-1
    resourceVersion: "246"
    uid: 4ffff9fc-31ae-4413-93fc-b94c4484abf3
  type: Opaque
- apiVersion: v1
  data:
    store.json: eyJ2ZXJzaW9uIjoxLCJvcmlnaW4iOiI4MWUxYmQ2MS0zM2NmLTQxZGEtOGEwZS1iOTBjMTUzYWI1OGMiLCJzZWNyZXRzIjp7ImFwcC1hZG9wdGVkIjp7Imhpc3RvcnkiOiJhZG9wdGVkIiwidHlwZSI6Ik9wYXF1ZSIsImRhdGEiOnsicGFzc3dvcmQiOiJWRFpQU2pKRlMwd3lTVTVCVERKSk5ra3lTMVZGU0ZaVVUwdz0iLCJ1c2VybmFtZSI6IllYQncifSwic2VydmVkIjp0cnVlfSwiYXBwLWdpdmVuLXVwIjp7Imhpc3RvcnkiOiJoYW5kZWRPdmVyIiwiZGF0YSI6eyJwYXNzd29yZCI6ImRUTjFZa1U1YzNGbVNXUm5UbFZHYkRoWGQwaDVWRVZaZEhRM2RYbEhWakE9IiwidXNlcm5hbWUiOiJZWEJ3TFdkcGRtVnVMWFZ3In0sImZpbmdlcnByaW50cyI6eyJwYXNzd29yZCI6InNoYTI1NjplYjZiZTg2YzZkMTg0MDU2NTNlN2IxZjVhNTY4YmM5MjBkNmVjNWZkYmNjNGFjNDVjYmY2YjdhMmZjZDc4MGNmIiwidXNlcm5hbWUiOiJzaGEyNTY6MDQ3NWJjNjEyMWIxYjkyMzAzNzQ2ODYxNzM2ODAyZjMzOTQyODE1MmQyNjUyYzY0ZjEwMWM4MWUwMjllMzk4NCJ9LCJnZW5lcmF0ZWQiOnRydWUsInNlcnZlZCI6dHJ1ZX0sImFwcC1sb2dpbiI6eyJoaXN0b3J5Ijoid3JpdHRlbiIsImRhdGEiOnsicGFzc3dvcmQiOiJhVmRKTmpsclRqSlBkMUF6V2tNd1ZqbDROVXAxY0ZSSFZqVmhURUZKVkhjPSIsInVzZXJuYW1lIjoiWVhCd0xXeHZaMmx1In0sImRpc3BsYWNlZCI6W3siYXQiOiIyMDI2LTEyLTMwVDAxOjIzOjExLjc5MjE1MzkwM1oiLCJ2ZXJzaW9uIjoiMjY4IiwiZGF0YSI6eyJwYXNzd29yZCI6IllTMXpkSEpoZVMxbFpHbDAiLCJ1c2VybmFtZSI6IllYQndMV3h2WjJsdSJ9fV0sImdlbmVyYXRlZCI6dHJ1ZSwic2VydmVkIjp0cnVlfX19
  kind: Secret
  metadata:
    annotations:
      certlatch.io/database: ""
      certlatch.io/released: ""
      certlatch.io/secrets: app-adopted,app-given-up,app-login
    creationTimestamp: "2026-12-30T01:23:08Z"
    labels:
      certlatch.io/set: app
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:store.json: {}
        f:metadata:
          f:annotations:
            .: {}
            f:certlatch.io/database: {}
            f:certlatch.io/released: {}
            f:certlatch.io/secrets: {}
          f:labels:
            .: {}
            f:certlatch.io/set: {}
        f:type: {}
      manager: certlatch
      operation: Update
      time: "2026-12-30T01:23:11Z"
    name: app-certlatch-store
    namespace: store-1
    resourceVersion: "269"
    uid: f8b1e27e-bdae-4f32-8aeb-465b2d8bec17
  type: certlatch.io/store
- apiVersion: v1
  data:
    password: dTN1YkU5c3FmSWRnTlVGbDhXd0h5VEVZdHQ3dXlHVjA=
    username: YXBwLWdpdmVuLXVw
  kind: Secret
  metadata:
    annotations:
      certlatch.io/owner: external
    creationTimestamp: "2026-12-30T01:23:08Z"
    labels:
      certlatch.io/set: app
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:password: {}
          f:username: {}
        f:metadata:
          f:labels:
            .: {}
            f:certlatch.io/set: {}
        f:type: {}
      manager: certlatch
      operation: Update
      time: "2026-12-30T01:23:08Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:certlatch.io/owner: {}
      manager: kubectl-annotate
      operation: Update
      time: "2026-12-30T01:23:10Z"
    name: app-given-up
    namespace: store-1
    resourceVersion: "264"
    uid: c51bf94b-90ad-4b3a-801f-d0dfadda7eb6
  type: Opaque
- apiVersion: v1
  data:
    password: aVdJNjlrTjJPd1AzWkMwVjl4NUp1cFRHVjVhTEFJVHc=
    username: YXBwLWxvZ2lu
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-30T01:23:09Z"
    labels:
      certlatch.io/set: app
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:password: {}
          f:username: {}
        f:metadata:
          f:labels:
            .: {}
            f:certlatch.io/set: {}
        f:type: {}
      manager: certlatch
      operation: Update
      time: "2026-12-30T01:23:11Z"
    name: app-login
    namespace: store-1
    resourceVersion: "270"
    uid: d47f8770-49c2-4400-ae34-f99a180f7bb7
  type: Opaque
- apiVersion: v1
  data:
    password: NkVZREZDT1lQSjZJRkhKSEpXUjUzWDJESVc=
    username: YXBw
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-30T01:23:07Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:username: {}
        f:type: {}
      manager: capture
      operation: Update
      time: "2026-12-30T01:23:07Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:password: {}
      manager: kubectl-patch
      operation: Update
      time: "2026-12-30T01:23:12Z"
    name: app-source
    namespace: store-1
    resourceVersion: "272"
    uid: 8a3f56c8-2778-4ee2-aa2f-d7ad2033d47e
  type: Opaque
- apiVersion: v1
  data:
    MONGODB_BACKUP_PASSWORD: aXJXNjRwNVkxazY4NFBPOHNVc1JPa1R2UzF1RnU2Vlk=
    MONGODB_BACKUP_USER: YmFja3Vw
    MONGODB_CLUSTER_ADMIN_PASSWORD: TU50cUlBbDJ5TEFJY3k1SDdwVU9rSzNIVmhFNFdOZm4=
    MONGODB_CLUSTER_ADMIN_USER: Y2x1c3RlckFkbWlu
    MONGODB_CLUSTER_MONITOR_PASSWORD: d1ExaGpwWGk1ZFpUSkpoSnRVN1JjWGZETzNKVVY3WG8=
    MONGODB_CLUSTER_MONITOR_USER: Y2x1c3Rlck1vbml0b3I=
    MONGODB_DATABASE_ADMIN_PASSWORD: eXRjamZDVmw4TngydjhVZ2VEUmFXbVJxRlg2SDhOcWg=
    MONGODB_DATABASE_ADMIN_USER: ZGF0YWJhc2VBZG1pbg==
    MONGODB_USER_ADMIN_PASSWORD: N2FhU2RpSjR5cVdSbzhzVG9HVENwcVBHc1o1MGR2aUw=
    MONGODB_USER_ADMIN_USER: dXNlckFkbWlu
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-30T01:23:15Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:MONGODB_BACKUP_PASSWORD: {}
          f:MONGODB_BACKUP_USER: {}
          f:MONGODB_CLUSTER_ADMIN_PASSWORD: {}
          f:MONGODB_CLUSTER_ADMIN_USER: {}
          f:MONGODB_CLUSTER_MONITOR_PASSWORD: {}
          f:MONGODB_CLUSTER_MONITOR_USER: {}
          f:MONGODB_DATABASE_ADMIN_PASSWORD: {}
          f:MONGODB_DATABASE_ADMIN_USER: {}
          f:MONGODB_USER_ADMIN_PASSWORD: {}
          f:MONGODB_USER_ADMIN_USER: {}
        f:type: {}
      manager: percona-server-mongodb-operator
      operation: Update
      time: "2026-12-30T01:23:15Z"
    name: internal-orders-users
    namespace: store-1
    resourceVersion: "295"
    uid: 6766e78d-09ec-425c-b9df-48f3c7478bce
  type: Opaque
- apiVersion: v1
  data:
    password: NkVZREZDT1lQSjZJRkhKSEpXUjUzWDJESVc=
    username: YXBw
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-30T01:23:09Z"
    labels:
      certlatch.io/set: orders
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:password: {}
          f:username: {}
        f:metadata:
          f:labels:
            .: {}
            f:certlatch.io/set: {}
        f:type: {}
      manager: certlatch
      operation: Update
      time: "2026-12-30T01:23:12Z"
    name: orders-app
    namespace: store-1
    resourceVersion: "274"
    uid: bd72bbf0-d261-4879-bf27-ab1dba2b74a4
  type: Opaque
- apiVersion: v1
  data:
    password: S1hNWkFIN1ZaRlQ1QzVQRFlQUDVaT1g3R0w=
    username: YXBw
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-30T01:23:06Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:password: {}
          f:username: {}
        f:type: {}
      manager: capture
      operation: Update
      time: "2026-12-30T01:23:06Z"
    name: orders-backup
    namespace: store-1
    resourceVersion: "239"
    uid: d53547f4-daf0-47b4-9e85-27850dac9faf
  type: Opaque
- apiVersion: v1
  data:
    store.json: eyJ2ZXJzaW9uIjoxLCJvcmlnaW4iOiJhNWU3YWU0YS1lMWM1LTQ0NzktOGQyMS1lNzVhNWFhMmMwMzMiLCJkYXRhYmFzZSI6IlBlcmNvbmFTZXJ2ZXJNb25nb0RCL29yZGVycyIsInJlbGVhc2VkIjoiMWZlYzAxYzItOTE0Ni00MzQ4LWJkYzctOWFhMzM4ZmNmNDIxIiwiZnJlZXplIjp7ImRhdGFiYXNlIjoiMWZlYzAxYzItOTE0Ni00MzQ4LWJkYzctOWFhMzM4ZmNmNDIxIiwic2luY2UiOiIyMDI2LTEyLTMwVDAxOjIzOjE1LjAzMjY4MjEyOFoiLCJ1bnRpbCI6IjIwMjYtMTItMzBUMDE6NTM6MTZaIn0sImF1dGhvcml0eSI6eyJjZXJ0aWZpY2F0ZSI6IkxTMHRMUzFDUlVkSlRpQkRSVkpVU1VaSlEwRlVSUzB0TFMwdENrMUpTVUowVkVORFFWWjFaMEYzU1VKQlowbFZSekJEVVZaWGFFeExSVE5FY1dGUk0wVlRXazE1Ym1JeVFXZHpkME5uV1VsTGIxcEplbW93UlVGM1NYY0tUbnBGVTAxQ1FVZEJNVlZGUTJkM1Nsa3lWbmxrUjNob1pFZE9iMDFTUVhkRVoxbEVWbEZSVEVSQlpIcGtSemw1V2xNd2VFMVJPSGRFVVZsRVZsRlJSQXBGZDFwMlkyMVNiR051VFhkSWFHTk9UV3BaZUUxcVRYZE5SRVY0VDBSQk5WZG9ZMDVOZWxsNFRXcEpNMDFFUlhsTmVrRTFWMnBCTTAxU1NYZEZRVmxFQ2xaUlVVdEVRV3hxV2xoS01HSkhSakJaTW1kNFJVUkJUMEpuVGxaQ1FYTk5Rak5PTUdJelNteE1WRVY0UkhwQlRrSm5UbFpDUVUxVVFtMDVlVnBIVm5rS1kzcENXazFDVFVkQ2VYRkhVMDAwT1VGblJVZERRM0ZIVTAwME9VRjNSVWhCTUVsQlFrSnNRV0Z4VlZSb1VrZzFjMmxDTm5kMVpuTkdWVEl2WTA1ck1BcEVXV0pFUm5VNVZVVjVUemxWZW0xTVpIbHJSRGxDTlZGblZuZDVVMGR1Ym5SU2FsY3dVMVo0ZFVoM1owTlJaazFNTUVSUVlsQnlZVTlSTm1wU1ZFSkVDazFCTkVkQk1WVmtSSGRGUWk5M1VVVkJkMGxDUW1wQlUwSm5UbFpJVWsxQ1FXWTRSVU5FUVVkQlVVZ3ZRV2RGUVUxQ01FZEJNVlZrUkdkUlYwSkNVM1lLWjI1R1JHMXFMMnhxVHl0bFN6Vk1iMU4wZVRoaGMwRlJVMVJCUzBKblozRm9hMnBQVUZGUlJFRm5Ua2xCUkVKR1FXbEZRUzl6WjBaNE5Vc3hXV1ZHU3dvelNXVjRiazB2ZEd4eGVuSXdWamNyY21FclNIQTRNMmxYZVZabGQxbzBRMGxCWlN0bFJYRXJaSFl6UjB4NFRqZEpabGRwYm1WMVJrSXZUa05ZYUhKMENuSldhazlyV1dGYVlsaGthQW90TFMwdExVVk9SQ0JEUlZKVVNVWkpRMEZVUlMwdExTMHRDZz09Iiwia2V5IjoiTFMwdExTMUNSVWRKVGlCUVVrbFdRVlJGSUV0RldTMHRMUzB0Q2sxSlIwaEJaMFZCVFVKTlIwSjVjVWRUVFRRNVFXZEZSME5EY1VkVFRUUTVRWGRGU0VKSE1IZGhkMGxDUVZGUlozWXpjbmRhTkRNd1pqWnFkbkJ3YldnS1psQTNNWFowWkZONlpXUm5PV2RpUkROTVZFbEtNbk4xTmxKaGFGSkJUa05CUVZGYVVVZHhiRVUwVlZJcllrbG5aWE5NYmpkQ1ZrNTJNMFJhVGtFeVJ3cDNlR0oyVmtKTmFuWldUVFZwTTJOd1FTOVJaVlZKUm1OTmEyaHdOVGRWV1RGMFJXeGpZbWc0U1VGclNIcERPVUY2TW5vMk1tcHJUd290TFMwdExVVk9SQ0JRVWtsV1FWUkZJRXRGV1MwdExTMHRDZz09In0sInNlY3JldHMiOnsib3JkZXJzLWFwcCI6eyJoaXN0b3J5Ijoid3JpdHRlbiIsInR5cGUiOiJPcGFxdWUiLCJkYXRhIjp7InBhc3N3b3JkIjoiTmtWWlJFWkRUMWxRU2paSlJraEtTRXBYVWpVeldESkVTVmM9IiwidXNlcm5hbWUiOiJZWEJ3In0sInNlcnZlZCI6dHJ1ZX0sIm9yZGVycy1iYWNrdXAiOnsiZmluZ2VycHJpbnRzIjp7InBhc3N3b3JkIjoic2hhMjU2OmU3MmYxMWFhYjJlNWVlZTVjMDc3YWM4ZTE1MTc2ZjEyOGIzODczNzVkNWEzODIxZmM5ZTQ2OGRjZmYyY2ZjMDUiLCJ1c2VybmFtZSI6InNoYTI1NjphMTcyY2VkY2FlNDc0NzRiNjE1YzU0ZDUxMGE1ZDg0YThkZWEzMDMyZTk1ODU4NzQzMGI0MTM1MzhiZTNmMzMzIn0sInNlcnZlZCI6dHJ1ZX0sIm9yZGVycy1tb25nb2RiLWVuY3J5cHRpb24ta2V5Ijp7Imhpc3RvcnkiOiJ3cml0dGVuIiwiZGF0YSI6eyJlbmNyeXB0aW9uLWtleSI6IlNVdG9OMk55VTBOaVdEaEdjVUpKTkdKVU1XdDNVak5YUnpsRFlXRlBUVkJRTVV0NFZTdFBNRE15UlQwPSJ9LCJnZW5lcmF0ZWQiOnRydWUsInNlcnZlZCI6dHJ1ZX0sIm9yZGVycy1tb25nb2RiLWtleWZpbGUiOnsiaGlzdG9yeSI6IndyaXR0ZW4iLCJkYXRhIjp7Im1vbmdvZGIta2V5IjoiVmpaUGFFbDRNR05rSzNGbFVEZHdPRUZSTTJ0aFQzUTVVRnBCUlRaclVXWklNMkpCYlVKb2FDdHlhVkptVTFac2RVNTZhRGhTYTBOV00wNUtVRWxLT0hWSWVtZHhObUUwY2s1cWRHMHJVbWs1VDBZck1taHVSR2szUlRsT0sxRndjV00zT0U5dUsyRlpORWxSYldKaVRqSTVUWEoyZFM5bmJUVm5kRzVGZEdKVU1GbHlRbW92Y2pCRlFtVXZjemdyZEVScWFqaDRZUzltY1hwMmQyWkpkM0phYkRsMVFXTTFlRFUyYjJ4c2EyOTFOV2QyYms1eU1GRm5kM1phY1dNNU5sSkZSV0pUY2lzMU5rZGpVVFF4T1dsMk5tTnRlbGhsU1ZKTVVISkxRa2xFVW1kS01taHZkV2RKU3pWTE5EVlJWblpLUmxOTk1HbDJRVWxQVjNsbFRXaDBOM1J5VVhFdmFWbHhjMEpLU25Oak9HTkVTUzlwVVVSTlNrOXplbG93UzFwRFEySnZkbk42T0hnM2IydzJUMWswUW5NNFRrbFNaWFF5WWtGalZGVktSVWRwUzJvd1dIaHlZVVZRVmtaNU1WRnFlblIwYkVWS2VHVTRVek0xVWxkclEzSnhkbVJyTVhSbFdWWjNURTlQVjJZdmNYWTFjVXRGZWpGQlIzQlhhekp3ZVVkb00xWXdSM2N2UzB4cGFFSjFNa1J0YWtjeVZpOXBUelpCUlZWSE5XczBSRmg1VDNCQldFdHhjMHRzVEdFMVRFeDRMelZ4U25ScmVIcHdZM2xyUVVFd2JITnNlR2RLTXpScGQxUllWMkZyWWxORU1rWjJSVkkzWlRGU1owcHVOM0ZCTVZrM1NuTm9SM2RhZWtsWmFrRTRkWGd6YzFJMlltcENVVGxFZEN0bVpFVXZkWEJ6WVhKd2VsaHBSMVpYWjNFeFVFRlRSalJpTVRjdldUUjNNelJVYVdZMlIzWnlabHBzU0ZOdVpsVkNUM0JLSzJGYVdXcEllVVZsVkRWUGRIaFJORUZVTDNoSVVGRXpSeXRNZEZwdE5FZG9kemhJWTJsWmFrZFljM2xvU21kd2VGbFRjMVJMU1hoQk4zaHJVeTl4UkRGTGNteDJUR3czTkdkU09UaFhXa0Y0TVcxamIyVmtkUzkwTUZOelMzVlBMME4xYkhWSk9FWmtTMlZEZGtSd01Ia3dkREZUZFZsWldrZFlLMkZWZUdsRFJVWk5NMGdyUTBSQ1NHaEpXVWxKTVV4V1ZHTkdZbVpLYUVkNVQycFliMFJhWjNKM1lXOVdNWEJRZDNObVVHeGFiVmRaYUhJMmRVSlFLMlEzVWpGaVIwdHVRVEJPSzNKR2NXZEtTMUpHWldKd1REWnVka0pWWld4U0wyUm9aVGt5V1VObVdYUnFRVXBSVDFJdlZWQllVMlJUTm5Sall6STViMGQ1YVVoVlpreDFaR1ZXVUdsSU1UYzBaM0F4WjJWaVl6WnBOblpIYzFWdGIzWlVMMnMxTVRsbmRsVm9RWFJvVFhBNVVGWnZkblp1YkRkcFMzRkVZbE55WldOTFlYZFJWRlZwWkhvM1MycDRSMlpKUW10WVIxUnJZV1pxVkZKM2VsWXlSMFJFVWtGQ2JDODRZekJhZVhJclZURlFPRFEyVkZOU2QzUjJlR3RTTDB4c1ZsaDJaUzlUTDBSb1EyZ3JUblEyUjFoMk4zcEtOMEV5ZEhoaVIzQmFPVUZuU2tZMVJFSmpPRzQ1WlhwMVVFMDBXSEpMTDJOQlQwaHNkRk4yU1U5eGIySk9TR3hQTlZOUWVXbFFOUT09In0sImdlbmVyYXRlZCI6dHJ1ZSwic2VydmVkIjp0cnVlfSwib3JkZXJzLXNzbCI6eyJoaXN0b3J5Ijoid3JpdHRlbiIsInR5cGUiOiJrdWJlcm5ldGVzLmlvL3RscyIsImRhdGEiOnsiY2EuY3J0IjoiTFMwdExTMUNSVWRKVGlCRFJWSlVTVVpKUTBGVVJTMHRMUzB0Q2sxSlNVSjBWRU5EUVZaMVowRjNTVUpCWjBsVlJ6QkRVVlpYYUV4TFJUTkVjV0ZSTTBWVFdrMTVibUl5UVdkemQwTm5XVWxMYjFwSmVtb3dSVUYzU1hjS1RucEZVMDFDUVVkQk1WVkZRMmQzU2xreVZubGtSM2hvWkVkT2IwMVNRWGRFWjFsRVZsRlJURVJCWkhwa1J6bDVXbE13ZUUxUk9IZEVVVmxFVmxGUlJBcEZkMXAyWTIxU2JHTnVUWGRJYUdOT1RXcFplRTFxVFhkTlJFVjRUMFJCTlZkb1kwNU5lbGw0VFdwSk0wMUVSWGxOZWtFMVYycEJNMDFTU1hkRlFWbEVDbFpSVVV0RVFXeHFXbGhLTUdKSFJqQlpNbWQ0UlVSQlQwSm5UbFpDUVhOTlFqTk9NR0l6U214TVZFVjRSSHBCVGtKblRsWkNRVTFVUW0wNWVWcEhWbmtLWTNwQ1drMUNUVWRDZVhGSFUwMDBPVUZuUlVkRFEzRkhVMDAwT1VGM1JVaEJNRWxCUWtKc1FXRnhWVlJvVWtnMWMybENObmQxWm5OR1ZUSXZZMDVyTUFwRVdXSkVSblU1VlVWNVR6bFZlbTFNWkhsclJEbENOVkZuVm5kNVUwZHViblJTYWxjd1UxWjRkVWgzWjBOUlprMU1NRVJRWWxCeVlVOVJObXBTVkVKRUNrMUJORWRCTVZWa1JIZEZRaTkzVVVWQmQwbENRbXBCVTBKblRsWklVazFDUVdZNFJVTkVRVWRCVVVndlFXZEZRVTFDTUVkQk1WVmtSR2RSVjBKQ1UzWUtaMjVHUkcxcUwyeHFUeXRsU3pWTWIxTjBlVGhoYzBGUlUxUkJTMEpuWjNGb2EycFBVRkZSUkVGblRrbEJSRUpHUVdsRlFTOXpaMFo0TlVzeFdXVkdTd296U1dWNGJrMHZkR3h4ZW5Jd1ZqY3JjbUVyU0hBNE0ybFhlVlpsZDFvMFEwbEJaU3RsUlhFclpIWXpSMHg0VGpkSlpsZHBibVYxUmtJdlRrTllhSEowQ25KV2FrOXJXV0ZhWWxoa2FBb3RMUzB0TFVWT1JDQkRSVkpVU1VaSlEwRlVSUzB0TFMwdENnPT0iLCJ0bHMuY3J0IjoiTFMwdExTMUNSVWRKVGlCRFJWSlVTVVpKUTBGVVJTMHRMUzB0Q2sxSlNVVjVSRU5EUWtjMlowRjNTVUpCWjBsVlIzaHZPVXhVYldWd2VqTXZjV1l6TTFKck5tNDBZbTV2VlRBMGQwTm5XVWxMYjFwSmVtb3dSVUYzU1hjS1RucEZVMDFDUVVkQk1WVkZRMmQzU2xreVZubGtSM2hvWkVkT2IwMVNRWGRFWjFsRVZsRlJURVJCWkhwa1J6bDVXbE13ZUUxUk9IZEVVVmxFVmxGUlJBcEZkMXAyWTIxU2JHTnVUWGRJYUdOT1RXcFplRTFxVFhkTlJFVjRUMFJCTlZkb1kwNU5lbGw0VFdwSk0wMUVSWGxOZWtFMVYycEJiRTFSTkhkRVFWbEVDbFpSVVV0RVFWWlJWVEF4UlZGcVJWUk5Ra1ZIUVRGVlJVRjRUVXRpTTBwcldsaEtla3hZVG5waVJFSmFUVUpOUjBKNWNVZFRUVFE1UVdkRlIwTkRjVWNLVTAwME9VRjNSVWhCTUVsQlFrUnBLMU5VYVc5V1JFaFhOak0zUVZRMlpsRkJSRGRSYzFGbVZVRnZObUowT1RGU1V6WlJZWEpHY1dsMFYyTjFkVkZPT0Fwa1JrcEdibHBRYjNkTlRqUndVWGczYm10bU4zazVSRU5OZEVKaldFTkNRa0ZWVTJwblowNXZUVWxKUkZwRVFVOUNaMDVXU0ZFNFFrRm1PRVZDUVUxRENrSTBRWGRJVVZsRVZsSXdiRUpDV1hkR1FWbEpTM2RaUWtKUlZVaEJkMFZIUTBOelIwRlJWVVpDZDAxRFRVRjNSMEV4VldSRmQwVkNMM2RSUTAxQlFYY0tTSGRaUkZaU01HcENRbWQzUm05QlZYSTBTbmhSTlc4dk5WbDZkbTVwZFZNMlJYSmpka2R5UVVWRmEzZG5aMDFEUW1kT1ZraFNSVVZuWjB3MVRVbEpRd281V1VsS1lrYzVhbGxYZUc5aU0wNHdaMmcwY1V4dVRqQmlNMHBzVEZSRmRXTXpXbXBNYlU1elpGaE9NRnBZU25wYVdGRjFZa2M1YWxsWGVVTkVWemw1Q2xwSFZubGplVEYwWWpJMWJtSXpUME5FZVc5MVlqTkthMXBZU25wTVZ6RjJZbTFrZG1NMFNWWmlNMHByV2xoS2VreFhNWFppYldSMlkzazFlbVJIT1hrS1dsTXdlR2RvWTNGTWJUbDVXa2RXZVdONU1YUmlNalZ1WWpOTmRXTXpVblpqYlZWMFRWbEpibUl6U210YVdFcDZURmN4ZG1KdFpIWmplVFY2WkVjNWVRcGFVekI0VEc1T01sbDVOV3BpU0ZaNlpFZFdlVXh0ZUhaWk1rWnpaMmxyY1V4dE9YbGFSMVo1WTNreGRHSXlOVzVpTTAxMVl6TlNkbU50VlhSTlV6VjZDbVJ0VFhWWk1uZ3hZek5TYkdOcE5YTmlNazVvWWtsSmNXSXpTbXRhV0VwNlRGY3hkbUp0WkhaamVUVjZaRWM1ZVZwVE1IaE1iazR5V1hrMWFtSklWbm9LWkVkV2VXTXlWakJNYlhoMldUSkdjMmRwZDNGTWJUbDVXa2RXZVdONU1YUmlNalZ1WWpOTmRXTXpVblpqYlZWMFRWTTFlbVJ0VFhWWk1uZ3hZek5TYkFwamJrNXNaRU0xYzJJeVRtaGlTVWxMWWpOS2ExcFlTbnBNVjA1dFdqUkpUVXRwTlhaamJWSnNZMjVOZEZreVdtNW5hRXAyWTIxU2JHTnVUWFJaTWxwdUNreHVUakJpTTBwc1RGUkhRMFpEYjNWaU0wcHJXbGhLZWt4WFRtMWFlVFY2WkVjNWVWcFRNSGhuYVZKMlkyMVNiR051VFhSWk1scHVURzVPTUdJelNtd0tURlJGZFdNeldtcE1iVTV6WkZoT01GcFlTWFZpUnpscVdWZDVRMHBwYjNWaU0wcHJXbGhLZWt4WFRtMWFlVFY2WkVjNWVWcFRNSGhNYms0eVdYazFhZ3BpU0ZaNlpFZFdlVXh0ZUhaWk1rWnpaMmxrZG1OdFVteGpiazEwV1RKYWJreHVUakJpTTBwc1RGUkZkV016V21wTWJVNXpaRmhPTUZwWVNucGFXRkYxQ21KSE9XcFpWM2xEUzFOdmRXSXpTbXRhV0VwNlRGZE9iVnA1Tlhwa1J6bDVXbE13ZUV4dVRqSlplVFZxWWtoV2VtUkhWbmxqTWxZd1RHMTRkbGt5Um5NS1oyZHdkbU50VW14amJrMTBZMjVOZDJkbmQzRk1iVGw1V2tkV2VXTjVNWGxqZWtORFJXMDVlVnBIVm5samVURjVZM3BCZFdNelVuWmpiVlYwVFZsSlZRcExhVFYyWTIxU2JHTnVUWFJqYmsxM1RHNU9NR0l6U214TVZFZERTa2M1ZVZwSFZubGplVEY1WTNwQmRXTXpVblpqYlZWMFRWTTFlbVJ0VFhWWk1uZ3hDbU16VW14amFUVnpZakpPYUdKSlNXMUxhVFYyWTIxU2JHTnVUWFJqYmsxM1RHNU9NR0l6U214TVZFVjFZek5hYWt4dFRuTmtXRTR3V2xoSmRXSkhPV29LV1ZkNVEwb3lPWGxhUjFaNVkza3hlV042UVhWak0xSjJZMjFWZEUxVE5YcGtiVTExV1RKNE1XTXpVbXhqYms1c1pFTTFjMkl5VG1oaVNVbHdTMmsxZGdwamJWSnNZMjVOZEdOdVRYZE1iazR3WWpOS2JFeFVSWFZqTTFwcVRHMU9jMlJZVGpCYVdFcDZXbGhSZFdKSE9XcFpWM2QzUTJkWlNVdHZXa2w2YWpCRkNrRjNTVVJUUVVGM1VsRkpaMFUzVUZGRWIxSkVabGxIYWxKek1YaEdlbmRLYldsclZqQjZWbEZPYzA1dGJXMHZLMVkzVTFSNGFtdERTVkZEY0ZoNGMxQUtUSE4wZG5KMVlVRlRVRzAyVVdOVVpXSlJWSFk0VEd0clJXRnFRbWxHUlU5MVpUQkhXVkU5UFFvdExTMHRMVVZPUkNCRFJWSlVTVVpKUTBGVVJTMHRMUzB0Q2c9PSIsInRscy5rZXkiOiJMUzB0TFMxQ1JVZEpUaUJRVWtsV1FWUkZJRXRGV1MwdExTMHRDazFKUjBoQlowVkJUVUpOUjBKNWNVZFRUVFE1UVdkRlIwTkRjVWRUVFRRNVFYZEZTRUpITUhkaGQwbENRVkZSWjFsTlRtSlJZVlphY1d0dlEwTjVTRXNLUVZkVFdWUkxVMHh2V1RKc1MwbFNjMjV6YVd0TGVEVmhlRFZUYUZKQlRrTkJRVkUwZG10ck5IRkdVWGd4ZFhRcmQwVXJiakJCUVNzd1RFVklNVUZMVHdwdE4yWmtWVlYxYTBkeGVHRnZjbFp1VEhKclJHWklVbE5TV2pKVU5rMUVSR1ZMVlUxbE5UVklLemgyVVhkcVRGRllSbmRuVVZGR1JRb3RMUzB0TFVWT1JDQlFVa2xXUVZSRklFdEZXUzB0TFMwdENnPT0ifSwiZ2VuZXJhdGVkIjp0cnVlLCJzZXJ2ZWQiOnRydWUsInJlcXVlc3QiOiJzaGEyNTY6ODgyNTY3NmNhYzU4ZmQ3Y2FjMjJiYjk1NDZiNTk0YjA1ZjQ5YTVhY2FiOGY5ZmUyZDhjY2IzZmIyMTFhZjZkNSJ9LCJvcmRlcnMtc3NsLWludGVybmFsIjp7Imhpc3RvcnkiOiJ3cml0dGVuIiwidHlwZSI6Imt1YmVybmV0ZXMuaW8vdGxzIiwiZGF0YSI6eyJjYS5jcnQiOiJMUzB0TFMxQ1JVZEpUaUJEUlZKVVNVWkpRMEZVUlMwdExTMHRDazFKU1VKMFZFTkRRVloxWjBGM1NVSkJaMGxWUnpCRFVWWlhhRXhMUlRORWNXRlJNMFZUV2sxNWJtSXlRV2R6ZDBObldVbExiMXBKZW1vd1JVRjNTWGNLVG5wRlUwMUNRVWRCTVZWRlEyZDNTbGt5Vm5sa1IzaG9aRWRPYjAxU1FYZEVaMWxFVmxGUlRFUkJaSHBrUnpsNVdsTXdlRTFST0hkRVVWbEVWbEZSUkFwRmQxcDJZMjFTYkdOdVRYZElhR05PVFdwWmVFMXFUWGROUkVWNFQwUkJOVmRvWTA1TmVsbDRUV3BKTTAxRVJYbE5la0UxVjJwQk0wMVNTWGRGUVZsRUNsWlJVVXRFUVd4cVdsaEtNR0pIUmpCWk1tZDRSVVJCVDBKblRsWkNRWE5OUWpOT01HSXpTbXhNVkVWNFJIcEJUa0puVGxaQ1FVMVVRbTA1ZVZwSFZua0tZM3BDV2sxQ1RVZENlWEZIVTAwME9VRm5SVWREUTNGSFUwMDBPVUYzUlVoQk1FbEJRa0pzUVdGeFZWUm9Va2cxYzJsQ05uZDFabk5HVlRJdlkwNXJNQXBFV1dKRVJuVTVWVVY1VHpsVmVtMU1aSGxyUkRsQ05WRm5WbmQ1VTBkdWJuUlNhbGN3VTFaNGRVaDNaME5SWmsxTU1FUlFZbEJ5WVU5Uk5tcFNWRUpFQ2sxQk5FZEJNVlZrUkhkRlFpOTNVVVZCZDBsQ1FtcEJVMEpuVGxaSVVrMUNRV1k0UlVORVFVZEJVVWd2UVdkRlFVMUNNRWRCTVZWa1JHZFJWMEpDVTNZS1oyNUdSRzFxTDJ4cVR5dGxTelZNYjFOMGVUaGhjMEZSVTFSQlMwSm5aM0ZvYTJwUFVGRlJSRUZuVGtsQlJFSkdRV2xGUVM5elowWjROVXN4V1dWR1N3b3pTV1Y0YmswdmRHeHhlbkl3VmpjcmNtRXJTSEE0TTJsWGVWWmxkMW8wUTBsQlpTdGxSWEVyWkhZelIweDRUamRKWmxkcGJtVjFSa0l2VGtOWWFISjBDbkpXYWs5cldXRmFZbGhrYUFvdExTMHRMVVZPUkNCRFJWSlVTVVpKUTBGVVJTMHRMUzB0Q2c9PSIsInRscy5jcnQiOiJMUzB0TFMxQ1JVZEpUaUJEUlZKVVNVWkpRMEZVUlMwdExTMHRDazFKU1VVd1JFTkRRa2hsWjBGM1NVSkJaMGxWWm1Jd2EydEVVV3h4V1VSc1oxSTFSeXRyU0cxamRucFhXVTFSZDBObldVbExiMXBKZW1vd1JVRjNTWGNLVG5wRlUwMUNRVWRCTVZWRlEyZDNTbGt5Vm5sa1IzaG9aRWRPYjAxU1FYZEVaMWxFVmxGUlRFUkJaSHBrUnpsNVdsTXdlRTFST0hkRVVWbEVWbEZSUkFwRmQxcDJZMjFTYkdOdVRYZElhR05PVFdwWmVFMXFUWGROUkVWNFQwUkJOVmRvWTA1TmVsbDRUV3BKTTAxRVJYbE5la0UxVjJwQmRVMVJOSGRFUVZsRUNsWlJVVXRFUVZaUlZUQXhSVkZxUldOTlFtOUhRVEZWUlVGNFRWUmlNMHByV2xoS2VreFlUbnBpUXpGd1ltNVNiR050TldoaVJFSmFUVUpOUjBKNWNVY0tVMDAwT1VGblJVZERRM0ZIVTAwME9VRjNSVWhCTUVsQlFreEVkVUZXTTFvME1uUk5NazF2WVV0QmVrVjVha3RDU2xkU1JHbFRRblYzYWxOWlFsbEdOd3BUVlZaUlNGQlBObVJyVHpCRk4yaHVhbmdyVURkM2VIRlhaa2M1VGtoNGJEY3pMMDAzVkRKQlNuSklaVnBwZVdwblowNXZUVWxKUkZwRVFVOUNaMDVXQ2toUk9FSkJaamhGUWtGTlEwSTBRWGRJVVZsRVZsSXdiRUpDV1hkR1FWbEpTM2RaUWtKUlZVaEJkMFZIUTBOelIwRlJWVVpDZDAxRFRVRjNSMEV4VldRS1JYZEZRaTkzVVVOTlFVRjNTSGRaUkZaU01HcENRbWQzUm05QlZYSTBTbmhSTlc4dk5WbDZkbTVwZFZNMlJYSmpka2R5UVVWRmEzZG5aMDFEUW1kT1ZncElVa1ZGWjJkTU5VMUpTVU01V1VsS1lrYzVhbGxYZUc5aU0wNHdaMmcwY1V4dVRqQmlNMHBzVEZSRmRXTXpXbXBNYlU1elpGaE9NRnBZU25wYVdGRjFDbUpIT1dwWlYzbERSRmM1ZVZwSFZubGplVEYwWWpJMWJtSXpUME5FZVc5MVlqTkthMXBZU25wTVZ6RjJZbTFrZG1NMFNWWmlNMHByV2xoS2VreFhNWFlLWW0xa2RtTjVOWHBrUnpsNVdsTXdlR2RvWTNGTWJUbDVXa2RXZVdONU1YUmlNalZ1WWpOTmRXTXpVblpqYlZWMFRWbEpibUl6U210YVdFcDZURmN4ZGdwaWJXUjJZM2sxZW1SSE9YbGFVekI0VEc1T01sbDVOV3BpU0ZaNlpFZFdlVXh0ZUhaWk1rWnpaMmxyY1V4dE9YbGFSMVo1WTNreGRHSXlOVzVpTTAxMUNtTXpVblpqYlZWMFRWTTFlbVJ0VFhWWk1uZ3hZek5TYkdOcE5YTmlNazVvWWtsSmNXSXpTbXRhV0VwNlRGY3hkbUp0WkhaamVUVjZaRWM1ZVZwVE1IZ0tURzVPTWxsNU5XcGlTRlo2WkVkV2VXTXlWakJNYlhoMldUSkdjMmRwZDNGTWJUbDVXa2RXZVdONU1YUmlNalZ1WWpOTmRXTXpVblpqYlZWMFRWTTFlZ3BrYlUxMVdUSjRNV016VW14amJrNXNaRU0xYzJJeVRtaGlTVWxMWWpOS2ExcFlTbnBNVjA1dFdqUkpUVXRwTlhaamJWSnNZMjVOZEZreVdtNW5hRXAyQ21OdFVteGpiazEwV1RKYWJreHVUakJpTTBwc1RGUkhRMFpEYjNWaU0wcHJXbGhLZWt4WFRtMWFlVFY2WkVjNWVWcFRNSGhuYVZKMlkyMVNiR051VFhRS1dUSmFia3h1VGpCaU0wcHNURlJGZFdNeldtcE1iVTV6WkZoT01GcFlTWFZpUnpscVdWZDVRMHBwYjNWaU0wcHJXbGhLZWt4WFRtMWFlVFY2WkVjNWVRcGFVekI0VEc1T01sbDVOV3BpU0ZaNlpFZFdlVXh0ZUhaWk1rWnpaMmxrZG1OdFVteGpiazEwV1RKYWJreHVUakJpTTBwc1RGUkZkV016V21wTWJVNXpDbVJZVGpCYVdFcDZXbGhSZFdKSE9XcFpWM2xEUzFOdmRXSXpTbXRhV0VwNlRGZE9iVnA1Tlhwa1J6bDVXbE13ZUV4dVRqSlplVFZxWWtoV2VtUkhWbmtLWXpKV01FeHRlSFpaTWtaeloyZHdkbU50VW14amJrMTBZMjVOZDJkbmQzRk1iVGw1V2tkV2VXTjVNWGxqZWtORFJXMDVlVnBIVm5samVURjVZM3BCZFFwak0xSjJZMjFWZEUxWlNWVkxhVFYyWTIxU2JHTnVUWFJqYmsxM1RHNU9NR0l6U214TVZFZERTa2M1ZVZwSFZubGplVEY1WTNwQmRXTXpVblpqYlZWMENrMVROWHBrYlUxMVdUSjRNV016VW14amFUVnpZakpPYUdKSlNXMUxhVFYyWTIxU2JHTnVUWFJqYmsxM1RHNU9NR0l6U214TVZFVjFZek5hYWt4dFRuTUtaRmhPTUZwWVNYVmlSemxxV1ZkNVEwb3lPWGxhUjFaNVkza3hlV042UVhWak0xSjJZMjFWZEUxVE5YcGtiVTExV1RKNE1XTXpVbXhqYms1c1pFTTFjd3BpTWs1b1lrbEpjRXRwTlhaamJWSnNZMjVOZEdOdVRYZE1iazR3WWpOS2JFeFVSWFZqTTFwcVRHMU9jMlJZVGpCYVdFcDZXbGhSZFdKSE9XcFpWM2QzQ2tObldVbExiMXBKZW1vd1JVRjNTVVJTZDBGM1VrRkpaMDltTjFKSGJETmhUbVJVTVZwbVpXcEVORTQ1Y1ZOeU16RkVjM2s1ZUZJNVVsb3lUR2xLYVhFS2IyRkpRMGxHU0dsaGQzcHNiVlZRU2t4b01XOURSM3BQUW1WeWRtSndTMVpqY1RFMlVHczRhVXRxSzJKS2IyRnlDaTB0TFMwdFJVNUVJRU5GVWxSSlJrbERRVlJGTFMwdExTMEsiLCJ0bHMua2V5IjoiTFMwdExTMUNSVWRKVGlCUVVrbFdRVlJGSUV0RldTMHRMUzB0Q2sxSlIwaEJaMFZCVFVKTlIwSjVjVWRUVFRRNVFXZEZSME5EY1VkVFRUUTVRWGRGU0VKSE1IZGhkMGxDUVZGUloydFJPVTU0VFVGVGVVeGxNRmhWUjFFS1pHOTJSMVV2VG05SVEySnRTVWxhYkhsV05YVjNPVFI0VG14aGFGSkJUa05CUVZOM04yZEdaREpsVG5KVVRtcExSMmxuVFhoTmIzbG5VMVpyVVRSclp3cGljMGt3YlVGWFFtVXdiRVpWUW5wNmRXNWFSSFJDVHpSYU5EaG1haXM0VFdGc2JuaDJWRkk0V21VNUwzcFBNRGxuUTJGNE0yMVpjd290TFMwdExVVk9SQ0JRVWtsV1FWUkZJRXRGV1MwdExTMHRDZz09In0sImdlbmVyYXRlZCI6dHJ1ZSwic2VydmVkIjp0cnVlLCJyZXF1ZXN0Ijoic2hhMjU2Ojg4MjU2NzZjYWM1OGZkN2NhYzIyYmI5NTQ2YjU5NGIwNWY0OWE1YWNhYjhmOWZlMmQ4Y2NiM2ZiMjExYWY2ZDUifSwib3JkZXJzLXVzZXJzIjp7Imhpc3RvcnkiOiJ3cml0dGVuIiwiZGF0YSI6eyJNT05HT0RCX0JBQ0tVUF9QQVNTV09SRCI6ImFYSlhOalJ3TlZreGF6WTRORkJQT0hOVmMxSlBhMVIyVXpGMVJuVTJWbGs9IiwiTU9OR09EQl9CQUNLVVBfVVNFUiI6IlltRmphM1Z3IiwiTU9OR09EQl9DTFVTVEVSX0FETUlOX1BBU1NXT1JEIjoiVFU1MGNVbEJiREo1VEVGSlkzazFTRGR3VlU5clN6TklWbWhGTkZkT1ptND0iLCJNT05HT0RCX0NMVVNURVJfQURNSU5fVVNFUiI6IlkyeDFjM1JsY2tGa2JXbHUiLCJNT05HT0RCX0NMVVNURVJfTU9OSVRPUl9QQVNTV09SRCI6ImQxRXhhR3B3V0drMVpGcFVTa3BvU25SVk4xSmpXR1pFVHpOS1ZWWTNXRzg9IiwiTU9OR09EQl9DTFVTVEVSX01PTklUT1JfVVNFUiI6IlkyeDFjM1JsY2sxdmJtbDBiM0k9IiwiTU9OR09EQl9EQVRBQkFTRV9BRE1JTl9QQVNTV09SRCI6ImVYUmphbVpEVm13NFRuZ3lkamhWWjJWRVVtRlhiVkp4UmxnMlNEaE9jV2c9IiwiTU9OR09EQl9EQVRBQkFTRV9BRE1JTl9VU0VSIjoiWkdGMFlXSmhjMlZCWkcxcGJnPT0iLCJNT05HT0RCX1VTRVJfQURNSU5fUEFTU1dPUkQiOiJOMkZoVTJScFNqUjVjVmRTYnpoelZHOUhWRU53Y1ZCSGMxbzFNR1IyYVV3PSIsIk1PTkdPREJfVVNFUl9BRE1JTl9VU0VSIjoiZFhObGNrRmtiV2x1In0sImdlbmVyYXRlZCI6dHJ1ZSwic2VydmVkIjp0cnVlfX19
  kind: Secret
  metadata:
    annotations:
      certlatch.io/database: PerconaServerMongoDB/orders
      certlatch.io/freeze: '{"database":"1fec01c2-9146-4348-bdc7-9aa338fcf421","since":"2026-12-30T01:23:15.032682128Z","until":"2026-12-30T01:53:16Z"}'
      certlatch.io/released: 1fec01c2-9146-4348-bdc7-9aa338fcf421
      certlatch.io/secrets: orders-app,orders-backup,orders-mongodb-encryption-key,orders-mongodb-keyfile,orders-ssl,orders-ssl-internal,orders-users
    creationTimestamp: "2026-12-30T01:23:09Z"
    labels:
      certlatch.io/set: orders
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:store.json: {}
        f:metadata:
          f:annotations:
            .: {}
            f:certlatch.io/database: {}
            f:certlatch.io/freeze: {}
            f:certlatch.io/released: {}
            f:certlatch.io/secrets: {}
          f:labels:
            .: {}
            f:certlatch.io/set: {}
        f:type: {}
      manager: certlatch
      operation: Update
      time: "2026-12-30T01:23:15Z"
    name: orders-certlatch-store
    namespace: store-1
    resourceVersion: "292"
    uid: 0bb99f61-61e8-427e-91a0-d934733ab5eb
  type: certlatch.io/store
- apiVersion: v1
  data:
    encryption-key: SUtoN2NyU0NiWDhGcUJJNGJUMWt3UjNXRzlDYWFPTVBQMUt4VStPMDMyRT0=
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-30T01:23:14Z"
    labels:
      certlatch.io/set: orders
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:encryption-key: {}
        f:metadata:
          f:labels:
            .: {}
            f:certlatch.io/set: {}
        f:type: {}
      manager: certlatch
      operation: Update
      time: "2026-12-30T01:23:14Z"
    name: orders-mongodb-encryption-key
    namespace: store-1
    resourceVersion: "284"
    uid: cfbe842e-791a-43e5-9106-79c28e9f879e
  type: Opaque
- apiVersion: v1
  data:
    mongodb-key: VjZPaEl4MGNkK3FlUDdwOEFRM2thT3Q5UFpBRTZrUWZIM2JBbUJoaCtyaVJmU1ZsdU56aDhSa0NWM05KUElKOHVIemdxNmE0ck5qdG0rUmk5T0YrMmhuRGk3RTlOK1FwcWM3OE9uK2FZNElRbWJiTjI5TXJ2dS9nbTVndG5FdGJUMFlyQmovcjBFQmUvczgrdERqajh4YS9mcXp2d2ZJd3JabDl1QWM1eDU2b2xsa291NWd2bk5yMFFnd3ZacWM5NlJFRWJTcis1NkdjUTQxOWl2NmNtelhlSVJMUHJLQklEUmdKMmhvdWdJSzVLNDVRVnZKRlNNMGl2QUlPV3llTWh0N3RyUXEvaVlxc0JKSnNjOGNESS9pUURNSk9zelowS1pDQ2JvdnN6OHg3b2w2T1k0QnM4TklSZXQyYkFjVFVKRUdpS2owWHhyYUVQVkZ5MVFqenR0bEVKeGU4UzM1UldrQ3JxdmRrMXRlWVZ3TE9PV2YvcXY1cUtFejFBR3BXazJweUdoM1YwR3cvS0xpaEJ1MkRtakcyVi9pTzZBRVVHNWs0RFh5T3BBWEtxc0tsTGE1TEx4LzVxSnRreHpwY3lrQUEwbHNseGdKMzRpd1RYV2FrYlNEMkZ2RVI3ZTFSZ0puN3FBMVk3SnNoR3daeklZakE4dXgzc1I2YmpCUTlEdCtmZEUvdXBzYXJwelhpR1ZXZ3ExUEFTRjRiMTcvWTR3MzRUaWY2R3ZyZlpsSFNuZlVCT3BKK2FaWWpIeUVlVDVPdHhRNEFUL3hIUFEzRytMdFptNEdodzhIY2lZakdYc3loSmdweFlTc1RLSXhBN3hrUy9xRDFLcmx2TGw3NGdSOThXWkF4MW1jb2VkdS90MFNzS3VPL0N1bHVJOEZkS2VDdkRwMHkwdDFTdVlZWkdYK2FVeGlDRUZNM0grQ0RCSGhJWUlJMUxWVGNGYmZKaEd5T2pYb0RaZ3J3YW9WMXBQd3NmUGxabVdZaHI2dUJQK2Q3UjFiR0tuQTBOK3JGcWdKS1JGZWJwTDZudkJVZWxSL2RoZTkyWUNmWXRqQUpRT1IvVVBYU2RTNnRjYzI5b0d5aUhVZkx1ZGVWUGlIMTc0Z3AxZ2ViYzZpNnZHc1Vtb3ZUL2s1MTlndlVoQXRoTXA5UFZvdnZubDdpS3FEYlNyZWNLYXdRVFVpZHo3S2p4R2ZJQmtYR1RrYWZqVFJ3elYyR0REUkFCbC84YzBaeXIrVTFQODQ2VFNSd3R2eGtSL0xsVlh2ZS9TL0RoQ2grTnQ2R1h2N3pKN0EydHhiR3BaOUFnSkY1REJjOG45ZXp1UE00WHJLL2NBT0hsdFN2SU9xb2JOSGxPNVNQeWlQNQ==
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-30T01:23:14Z"
    labels:
      certlatch.io/set: orders
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:mongodb-key: {}
        f:metadata:
          f:labels:
            .: {}
            f:certlatch.io/set: {}
        f:type: {}
      manager: certlatch
      operation: Update
      time: "2026-12-30T01:23:14Z"
    name: orders-mongodb-keyfile
    namespace: store-1
    resourceVersion: "285"
    uid: b6e34bc8-9cd5-43f8-b359-d77c868ea327
  type: Opaque
- apiVersion: v1
  data:
    ca.crt: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJ0VENDQVZ1Z0F3SUJBZ0lVRzBDUVZXaExLRTNEcWFRM0VTWk15bmIyQWdzd0NnWUlLb1pJemowRUF3SXcKTnpFU01CQUdBMVVFQ2d3SlkyVnlkR3hoZEdOb01SQXdEZ1lEVlFRTERBZHpkRzl5WlMweE1ROHdEUVlEVlFRRApFd1p2Y21SbGNuTXdIaGNOTWpZeE1qTXdNREV4T0RBNVdoY05Nell4TWpJM01ERXlNekE1V2pBM01SSXdFQVlEClZRUUtEQWxqWlhKMGJHRjBZMmd4RURBT0JnTlZCQXNNQjNOMGIzSmxMVEV4RHpBTkJnTlZCQU1UQm05eVpHVnkKY3pCWk1CTUdCeXFHU000OUFnRUdDQ3FHU000OUF3RUhBMElBQkJsQWFxVVRoUkg1c2lCNnd1ZnNGVTIvY05rMApEWWJERnU5VUV5TzlVem1MZHlrRDlCNVFnVnd5U0dubnRSalcwU1Z4dUh3Z0NRZk1MMERQYlByYU9RNmpSVEJECk1BNEdBMVVkRHdFQi93UUVBd0lCQmpBU0JnTlZIUk1CQWY4RUNEQUdBUUgvQWdFQU1CMEdBMVVkRGdRV0JCU3YKZ25GRG1qL2xqTytlSzVMb1N0eThhc0FRU1RBS0JnZ3Foa2pPUFFRREFnTklBREJGQWlFQS9zZ0Z4NUsxWWVGSwozSWV4bk0vdGxxenIwVjcrcmErSHA4M2lXeVZld1o0Q0lBZStlRXErZHYzR0x4TjdJZldpbmV1RkIvTkNYaHJ0CnJWak9rWWFaYlhkaAotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg==
    tls.crt: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUV5RENDQkc2Z0F3SUJBZ0lVR3hvOUxUbWVwejMvcWYzM1JrNm40Ym5vVTA0d0NnWUlLb1pJemowRUF3SXcKTnpFU01CQUdBMVVFQ2d3SlkyVnlkR3hoZEdOb01SQXdEZ1lEVlFRTERBZHpkRzl5WlMweE1ROHdEUVlEVlFRRApFd1p2Y21SbGNuTXdIaGNOTWpZeE1qTXdNREV4T0RBNVdoY05Nell4TWpJM01ERXlNekE1V2pBbE1RNHdEQVlEClZRUUtEQVZRVTAxRVFqRVRNQkVHQTFVRUF4TUtiM0prWlhKekxYTnpiREJaTUJNR0J5cUdTTTQ5QWdFR0NDcUcKU000OUF3RUhBMElBQkRpK1NUaW9WREhXNjM3QVQ2ZlFBRDdRc1FmVUFvNmJ0OTFSUzZRYXJGcWl0V2N1dVFOOApkRkpGblpQb3dNTjRwUXg3bmtmN3k5RENNdEJjWENCQkFVU2pnZ05vTUlJRFpEQU9CZ05WSFE4QkFmOEVCQU1DCkI0QXdIUVlEVlIwbEJCWXdGQVlJS3dZQkJRVUhBd0VHQ0NzR0FRVUZCd01DTUF3R0ExVWRFd0VCL3dRQ01BQXcKSHdZRFZSMGpCQmd3Rm9BVXI0SnhRNW8vNVl6dm5pdVM2RXJjdkdyQUVFa3dnZ01DQmdOVkhSRUVnZ0w1TUlJQwo5WUlKYkc5allXeG9iM04wZ2g0cUxuTjBiM0psTFRFdWMzWmpMbU5zZFhOMFpYSnpaWFF1Ykc5allXeUNEVzl5ClpHVnljeTF0YjI1bmIzT0NEeW91YjNKa1pYSnpMVzF2Ym1kdmM0SVZiM0prWlhKekxXMXZibWR2Y3k1emRHOXkKWlMweGdoY3FMbTl5WkdWeWN5MXRiMjVuYjNNdWMzUnZjbVV0TVlJbmIzSmtaWEp6TFcxdmJtZHZjeTV6ZEc5eQpaUzB4TG5OMll5NWpiSFZ6ZEdWeUxteHZZMkZzZ2lrcUxtOXlaR1Z5Y3kxdGIyNW5iM011YzNSdmNtVXRNUzV6CmRtTXVZMngxYzNSbGNpNXNiMk5oYklJcWIzSmtaWEp6TFcxdmJtZHZjeTV6ZEc5eVpTMHhMbk4yWXk1amJIVnoKZEdWeWMyVjBMbXh2WTJGc2dpd3FMbTl5WkdWeWN5MXRiMjVuYjNNdWMzUnZjbVV0TVM1emRtTXVZMngxYzNSbApjbk5sZEM1c2IyTmhiSUlLYjNKa1pYSnpMV05tWjRJTUtpNXZjbVJsY25NdFkyWm5naEp2Y21SbGNuTXRZMlpuCkxuTjBiM0psTFRHQ0ZDb3ViM0prWlhKekxXTm1aeTV6ZEc5eVpTMHhnaVJ2Y21SbGNuTXRZMlpuTG5OMGIzSmwKTFRFdWMzWmpMbU5zZFhOMFpYSXViRzlqWVd5Q0ppb3ViM0prWlhKekxXTm1aeTV6ZEc5eVpTMHhMbk4yWXk1agpiSFZ6ZEdWeUxteHZZMkZzZ2lkdmNtUmxjbk10WTJabkxuTjBiM0psTFRFdWMzWmpMbU5zZFhOMFpYSnpaWFF1CmJHOWpZV3lDS1NvdWIzSmtaWEp6TFdObVp5NXpkRzl5WlMweExuTjJZeTVqYkhWemRHVnljMlYwTG14dlkyRnMKZ2dwdmNtUmxjbk10Y25Nd2dnd3FMbTl5WkdWeWN5MXljekNDRW05eVpHVnljeTF5Y3pBdWMzUnZjbVV0TVlJVQpLaTV2Y21SbGNuTXRjbk13TG5OMGIzSmxMVEdDSkc5eVpHVnljeTF5Y3pBdWMzUnZjbVV0TVM1emRtTXVZMngxCmMzUmxjaTVzYjJOaGJJSW1LaTV2Y21SbGNuTXRjbk13TG5OMGIzSmxMVEV1YzNaakxtTnNkWE4wWlhJdWJHOWoKWVd5Q0oyOXlaR1Z5Y3kxeWN6QXVjM1J2Y21VdE1TNXpkbU11WTJ4MWMzUmxjbk5sZEM1c2IyTmhiSUlwS2k1dgpjbVJsY25NdGNuTXdMbk4wYjNKbExURXVjM1pqTG1Oc2RYTjBaWEp6WlhRdWJHOWpZV3d3Q2dZSUtvWkl6ajBFCkF3SURTQUF3UlFJZ0U3UFFEb1JEZllHalJzMXhGendKbWlrVjB6VlFOc05tbW0vK1Y3U1R4amtDSVFDcFh4c1AKTHN0dnJ1YUFTUG02UWNUZWJRVHY4TGtrRWFqQmlGRU91ZTBHWVE9PQotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg==
    tls.key: LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0tCk1JR0hBZ0VBTUJNR0J5cUdTTTQ5QWdFR0NDcUdTTTQ5QXdFSEJHMHdhd0lCQVFRZ1lNTmJRYVZacWtvQ0N5SEsKQVdTWVRLU0xvWTJsS0lSc25zaWtLeDVheDVTaFJBTkNBQVE0dmtrNHFGUXgxdXQrd0UrbjBBQSswTEVIMUFLTwptN2ZkVVV1a0dxeGFvclZuTHJrRGZIUlNSWjJUNk1ERGVLVU1lNTVIKzh2UXdqTFFYRndnUVFGRQotLS0tLUVORCBQUklWQVRFIEtFWS0tLS0tCg==
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-30T01:23:09Z"
    labels:
      certlatch.io/set: orders
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:ca.crt: {}
          f:tls.crt: {}
          f:tls.key: {}
        f:metadata:
          f:labels:
            .: {}
            f:certlatch.io/set: {}
        f:type: {}
      manager: certlatch
      operation: Update
      time: "2026-12-30T01:23:09Z"
    name: orders-ssl
    namespace: store-1
    resourceVersion: "254"
    uid: d6c327fe-e9ed-479a-8c39-a26c74899e89
  type: kubernetes.io/tls
- apiVersion: v1
  data:
    ca.crt: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJ0VENDQVZ1Z0F3SUJBZ0lVRzBDUVZXaExLRTNEcWFRM0VTWk15bmIyQWdzd0NnWUlLb1pJemowRUF3SXcKTnpFU01CQUdBMVVFQ2d3SlkyVnlkR3hoZEdOb01SQXdEZ1lEVlFRTERBZHpkRzl5WlMweE1ROHdEUVlEVlFRRApFd1p2Y21SbGNuTXdIaGNOTWpZeE1qTXdNREV4T0RBNVdoY05Nell4TWpJM01ERXlNekE1V2pBM01SSXdFQVlEClZRUUtEQWxqWlhKMGJHRjBZMmd4RURBT0JnTlZCQXNNQjNOMGIzSmxMVEV4RHpBTkJnTlZCQU1UQm05eVpHVnkKY3pCWk1CTUdCeXFHU000OUFnRUdDQ3FHU000OUF3RUhBMElBQkJsQWFxVVRoUkg1c2lCNnd1ZnNGVTIvY05rMApEWWJERnU5VUV5TzlVem1MZHlrRDlCNVFnVnd5U0dubnRSalcwU1Z4dUh3Z0NRZk1MMERQYlByYU9RNmpSVEJECk1BNEdBMVVkRHdFQi93UUVBd0lCQmpBU0JnTlZIUk1CQWY4RUNEQUdBUUgvQWdFQU1CMEdBMVVkRGdRV0JCU3YKZ25GRG1qL2xqTytlSzVMb1N0eThhc0FRU1RBS0JnZ3Foa2pPUFFRREFnTklBREJGQWlFQS9zZ0Z4NUsxWWVGSwozSWV4bk0vdGxxenIwVjcrcmErSHA4M2lXeVZld1o0Q0lBZStlRXErZHYzR0x4TjdJZldpbmV1RkIvTkNYaHJ0CnJWak9rWWFaYlhkaAotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg==
    tls.crt: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUUwRENDQkhlZ0F3SUJBZ0lVZmIwa2tEUWxxWURsZ1I1RytrSG1jdnpXWU1Rd0NnWUlLb1pJemowRUF3SXcKTnpFU01CQUdBMVVFQ2d3SlkyVnlkR3hoZEdOb01SQXdEZ1lEVlFRTERBZHpkRzl5WlMweE1ROHdEUVlEVlFRRApFd1p2Y21SbGNuTXdIaGNOTWpZeE1qTXdNREV4T0RBNVdoY05Nell4TWpJM01ERXlNekE1V2pBdU1RNHdEQVlEClZRUUtEQVZRVTAxRVFqRWNNQm9HQTFVRUF4TVRiM0prWlhKekxYTnpiQzFwYm5SbGNtNWhiREJaTUJNR0J5cUcKU000OUFnRUdDQ3FHU000OUF3RUhBMElBQkxEdUFWM1o0MnRNMk1vYUtBekV5aktCSldSRGlTQnV3alNZQllGNwpTVVZRSFBPNmRrTzBFN2huangrUDd3eHFXZkc5Tkh4bDczL003VDJBSnJIZVppeWpnZ05vTUlJRFpEQU9CZ05WCkhROEJBZjhFQkFNQ0I0QXdIUVlEVlIwbEJCWXdGQVlJS3dZQkJRVUhBd0VHQ0NzR0FRVUZCd01DTUF3R0ExVWQKRXdFQi93UUNNQUF3SHdZRFZSMGpCQmd3Rm9BVXI0SnhRNW8vNVl6dm5pdVM2RXJjdkdyQUVFa3dnZ01DQmdOVgpIUkVFZ2dMNU1JSUM5WUlKYkc5allXeG9iM04wZ2g0cUxuTjBiM0psTFRFdWMzWmpMbU5zZFhOMFpYSnpaWFF1CmJHOWpZV3lDRFc5eVpHVnljeTF0YjI1bmIzT0NEeW91YjNKa1pYSnpMVzF2Ym1kdmM0SVZiM0prWlhKekxXMXYKYm1kdmN5NXpkRzl5WlMweGdoY3FMbTl5WkdWeWN5MXRiMjVuYjNNdWMzUnZjbVV0TVlJbmIzSmtaWEp6TFcxdgpibWR2Y3k1emRHOXlaUzB4TG5OMll5NWpiSFZ6ZEdWeUxteHZZMkZzZ2lrcUxtOXlaR1Z5Y3kxdGIyNW5iM011CmMzUnZjbVV0TVM1emRtTXVZMngxYzNSbGNpNXNiMk5oYklJcWIzSmtaWEp6TFcxdmJtZHZjeTV6ZEc5eVpTMHgKTG5OMll5NWpiSFZ6ZEdWeWMyVjBMbXh2WTJGc2dpd3FMbTl5WkdWeWN5MXRiMjVuYjNNdWMzUnZjbVV0TVM1egpkbU11WTJ4MWMzUmxjbk5sZEM1c2IyTmhiSUlLYjNKa1pYSnpMV05tWjRJTUtpNXZjbVJsY25NdFkyWm5naEp2CmNtUmxjbk10WTJabkxuTjBiM0psTFRHQ0ZDb3ViM0prWlhKekxXTm1aeTV6ZEc5eVpTMHhnaVJ2Y21SbGNuTXQKWTJabkxuTjBiM0psTFRFdWMzWmpMbU5zZFhOMFpYSXViRzlqWVd5Q0ppb3ViM0prWlhKekxXTm1aeTV6ZEc5eQpaUzB4TG5OMll5NWpiSFZ6ZEdWeUxteHZZMkZzZ2lkdmNtUmxjbk10WTJabkxuTjBiM0psTFRFdWMzWmpMbU5zCmRYTjBaWEp6WlhRdWJHOWpZV3lDS1NvdWIzSmtaWEp6TFdObVp5NXpkRzl5WlMweExuTjJZeTVqYkhWemRHVnkKYzJWMExteHZZMkZzZ2dwdmNtUmxjbk10Y25Nd2dnd3FMbTl5WkdWeWN5MXljekNDRW05eVpHVnljeTF5Y3pBdQpjM1J2Y21VdE1ZSVVLaTV2Y21SbGNuTXRjbk13TG5OMGIzSmxMVEdDSkc5eVpHVnljeTF5Y3pBdWMzUnZjbVV0Ck1TNXpkbU11WTJ4MWMzUmxjaTVzYjJOaGJJSW1LaTV2Y21SbGNuTXRjbk13TG5OMGIzSmxMVEV1YzNaakxtTnMKZFhOMFpYSXViRzlqWVd5Q0oyOXlaR1Z5Y3kxeWN6QXVjM1J2Y21VdE1TNXpkbU11WTJ4MWMzUmxjbk5sZEM1cwpiMk5oYklJcEtpNXZjbVJsY25NdGNuTXdMbk4wYjNKbExURXVjM1pqTG1Oc2RYTjBaWEp6WlhRdWJHOWpZV3d3CkNnWUlLb1pJemowRUF3SURSd0F3UkFJZ09mN1JHbDNhTmRUMVpmZWpENE45cVNyMzFEc3k5eFI5UloyTGlKaXEKb2FJQ0lGSGlhd3psbVVQSkxoMW9DR3pPQmVydmJwS1ZjcTE2UGs4aUtqK2JKb2FyCi0tLS0tRU5EIENFUlRJRklDQVRFLS0tLS0K
    tls.key: LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0tCk1JR0hBZ0VBTUJNR0J5cUdTTTQ5QWdFR0NDcUdTTTQ5QXdFSEJHMHdhd0lCQVFRZ2tROU54TUFTeUxlMFhVR1EKZG92R1UvTm9IQ2JtSUlabHlWNXV3OTR4TmxhaFJBTkNBQVN3N2dGZDJlTnJUTmpLR2lnTXhNb3lnU1ZrUTRrZwpic0kwbUFXQmUwbEZVQnp6dW5aRHRCTzRaNDhmais4TWFsbnh2VFI4WmU5L3pPMDlnQ2F4M21ZcwotLS0tLUVORCBQUklWQVRFIEtFWS0tLS0tCg==
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-30T01:23:09Z"
    labels:
      certlatch.io/set: orders
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:ca.crt: {}
          f:tls.crt: {}
          f:tls.key: {}
        f:metadata:
          f:labels:
            .: {}
            f:certlatch.io/set: {}
        f:type: {}
      manager: certlatch
      operation: Update
      time: "2026-12-30T01:23:09Z"
    name: orders-ssl-internal
    namespace: store-1
    resourceVersion: "255"
    uid: 0596b38f-316b-4726-aeeb-a57ef422b62c
  type: kubernetes.io/tls
- apiVersion: v1
  data:
    MONGODB_BACKUP_PASSWORD: aXJXNjRwNVkxazY4NFBPOHNVc1JPa1R2UzF1RnU2Vlk=
    MONGODB_BACKUP_USER: YmFja3Vw
    MONGODB_CLUSTER_ADMIN_PASSWORD: TU50cUlBbDJ5TEFJY3k1SDdwVU9rSzNIVmhFNFdOZm4=
    MONGODB_CLUSTER_ADMIN_USER: Y2x1c3RlckFkbWlu
    MONGODB_CLUSTER_MONITOR_PASSWORD: d1ExaGpwWGk1ZFpUSkpoSnRVN1JjWGZETzNKVVY3WG8=
    MONGODB_CLUSTER_MONITOR_USER: Y2x1c3Rlck1vbml0b3I=
    MONGODB_DATABASE_ADMIN_PASSWORD: eXRjamZDVmw4TngydjhVZ2VEUmFXbVJxRlg2SDhOcWg=
    MONGODB_DATABASE_ADMIN_USER: ZGF0YWJhc2VBZG1pbg==
    MONGODB_USER_ADMIN_PASSWORD: N2FhU2RpSjR5cVdSbzhzVG9HVENwcVBHc1o1MGR2aUw=
    MONGODB_USER_ADMIN_USER: dXNlckFkbWlu
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-30T01:23:09Z"
    labels:
      certlatch.io/set: orders
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:MONGODB_BACKUP_PASSWORD: {}
          f:MONGODB_BACKUP_USER: {}
          f:MONGODB_CLUSTER_ADMIN_PASSWORD: {}
          f:MONGODB_CLUSTER_ADMIN_USER: {}
          f:MONGODB_CLUSTER_MONITOR_PASSWORD: {}
          f:MONGODB_CLUSTER_MONITOR_USER: {}
          f:MONGODB_DATABASE_ADMIN_PASSWORD: {}
          f:MONGODB_DATABASE_ADMIN_USER: {}
          f:MONGODB_USER_ADMIN_PASSWORD: {}
          f:MONGODB_USER_ADMIN_USER: {}
        f:metadata:
          f:labels:
            .: {}
            f:certlatch.io/set: {}
        f:type: {}
      manager: certlatch
      operation: Update
      time: "2026-12-30T01:23:09Z"
    name: orders-users
    namespace: store-1
    resourceVersion: "257"
    uid: 90eb2c74-f7b4-4f3b-b6cc-40158ee560e7
  type: Opaque
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"v1","kind":"PersistentVolumeClaim","metadata":{"annotations":{},"name":"mongod-data-orders-rs0-0","namespace":"store-1"},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}}}}
    creationTimestamp: "2026-12-30T01:23:17Z"
    finalizers:
    - kubernetes.io/pvc-protection
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:kubectl.kubernetes.io/last-applied-configuration: {}
        f:spec:
          f:accessModes: {}
          f:resources:
            f:requests:
              .: {}
              f:storage: {}
          f:volumeMode: {}
      manager: kubectl-client-side-apply
      operation: Update
      time: "2026-12-30T01:23:17Z"
    name: mongod-data-orders-rs0-0
    namespace: store-1
    resourceVersion: "311"
    uid: f438acb7-c925-4ac3-82b0-44674a213586
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    volumeMode: Filesystem
  status:
    phase: Pending
- apiVersion: certlatch.io/v1alpha1
  kind: SecretSet
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"certlatch.io/v1alpha1","kind":"SecretSet","metadata":{"annotations":{},"name":"app","namespace":"store-1"},"spec":{"secrets":[{"name":"app-login","role":"password","source":"Generate"},{"name":"app-adopted","role":"password","source":"Generate"},{"name":"app-given-up","role":"password","source":"Generate"}]}}
    creationTimestamp: "2026-12-30T01:23:08Z"
    generation: 1
    managedFields:
    - apiVersion: certlatch.io/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:secrets:
            .: {}
            k:{"name":"app-adopted"}:
              .: {}
              f:name: {}
              f:role: {}
              f:source: {}
            k:{"name":"app-given-up"}:
              .: {}
              f:name: {}
              f:role: {}
              f:source: {}
            k:{"name":"app-login"}:
              .: {}
              f:name: {}
              f:role: {}
              f:source: {}
          f:unlisted: {}
      manager: kubectl-client-side-apply
      operation: Update
      time: "2026-12-30T01:23:08Z"
    - apiVersion: certlatch.io/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            .: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:observedGeneration: {}
          f:secrets:
            .: {}
            k:{"name":"app-adopted"}:
              .: {}
              f:name: {}
              f:owner: {}
              f:reason: {}
              f:role: {}
              f:state: {}
            k:{"name":"app-given-up"}:
              .: {}
              f:name: {}
              f:owner: {}
              f:reason: {}
              f:role: {}
              f:state: {}
            k:{"name":"app-login"}:
              .: {}
              f:name: {}
              f:owner: {}
              f:reason: {}
              f:role: {}
              f:state: {}
      manager: certlatch
      operation: Update
      subresource: status
      time: "2026-12-30T01:23:10Z"
    name: app
    namespace: store-1
    resourceVersion: "267"
    uid: 81e1bd61-33cf-41da-8a0e-b90c153ab58c
  spec:
    secrets:
    - name: app-login
      role: password
      source: Generate
    - name: app-adopted
      role: password
      source: Generate
    - name: app-given-up
      role: password
      source: Generate
    unlisted: Wait
  status:
    conditions:
    - lastTransitionTime: "2026-12-30T01:23:08Z"
      message: 3 of 3 Secrets ready
      observedGeneration: 1
      reason: SecretsReady
      status: "True"
      type: Ready
    observedGeneration: 1
    secrets:
    - name: app-adopted
      owner: certlatch
      reason: Valid
      role: password
      state: Ready
    - name: app-given-up
      owner: external
      reason: Valid
      role: password
      state: Ready
    - name: app-login
      owner: certlatch
      reason: Valid
      role: password
      state: Ready
- apiVersion: certlatch.io/v1alpha1
  kind: SecretSet
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"certlatch.io/v1alpha1","kind":"SecretSet","metadata":{"annotations":{},"name":"orders","namespace":"store-1"},"spec":{"database":{"kind":"PerconaServerMongoDB","name":"orders"},"secrets":[{"name":"orders-ssl","role":"ssl","source":"Generate","tls":{"duration":"87600h"}},{"name":"orders-ssl-internal","role":"sslInternal","source":"Generate","tls":{"duration":"87600h"}},{"name":"orders-users","role":"users","source":"Generate"},{"name":"orders-backup","role":"password"},{"from":{"name":"app-source"},"name":"orders-app","role":"password"}],"unlisted":"Generate"}}
    creationTimestamp: "2026-12-30T01:23:08Z"
    generation: 1
    managedFields:
    - apiVersion: certlatch.io/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:database:
            .: {}
            f:kind: {}
            f:name: {}
          f:secrets:
            .: {}
            k:{"name":"orders-app"}:
              .: {}
              f:from:
                .: {}
                f:name: {}
              f:name: {}
              f:role: {}
              f:source: {}
            k:{"name":"orders-backup"}:
              .: {}
              f:name: {}
              f:role: {}
              f:source: {}
            k:{"name":"orders-ssl"}:
              .: {}
              f:name: {}
              f:role: {}
              f:source: {}
              f:tls:
                .: {}
                f:duration: {}
            k:{"name":"orders-ssl-internal"}:
              .: {}
              f:name: {}
              f:role: {}
              f:source: {}
              f:tls:
                .: {}
                f:duration: {}
            k:{"name":"orders-users"}:
              .: {}
              f:name: {}
              f:role: {}
              f:source: {}
          f:unlisted: {}
      manager: kubectl-client-side-apply
      operation: Update
      time: "2026-12-30T01:23:08Z"
    - apiVersion: certlatch.io/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            .: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Released"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:freeze:
            .: {}
            f:overrideToken: {}
            f:until: {}
          f:observedGeneration: {}
          f:secrets:
            .: {}
            k:{"name":"orders-app"}:
              .: {}
              f:name: {}
              f:owner: {}
              f:reason: {}
              f:role: {}
              f:state: {}
            k:{"name":"orders-backup"}:
              .: {}
              f:name: {}
              f:owner: {}
              f:reason: {}
              f:role: {}
              f:state: {}
            k:{"name":"orders-mongodb-encryption-key"}:
              .: {}
              f:name: {}
              f:owner: {}
              f:reason: {}
              f:role: {}
              f:state: {}
            k:{"name":"orders-mongodb-keyfile"}:
              .: {}
              f:name: {}
              f:owner: {}
              f:reason: {}
              f:role: {}
              f:state: {}
            k:{"name":"orders-ssl"}:
              .: {}
              f:expiry: {}
              f:name: {}
              f:owner: {}
              f:reason: {}
              f:role: {}
              f:state: {}
            k:{"name":"orders-ssl-internal"}:
              .: {}
              f:expiry: {}
              f:name: {}
              f:owner: {}
              f:reason: {}
              f:role: {}
              f:state: {}
            k:{"name":"orders-users"}:
              .: {}
              f:name: {}
              f:owner: {}
              f:reason: {}
              f:role: {}
              f:state: {}
      manager: certlatch
      operation: Update
      subresource: status
      time: "2026-12-30T01:23:15Z"
    name: orders
    namespace: store-1
    resourceVersion: "299"
    uid: a5e7ae4a-e1c5-4479-8d21-e75a5aa2c033
  spec:
    database:
      kind: PerconaServerMongoDB
      name: orders
    secrets:
    - name: orders-ssl
      role: ssl
      source: Generate
      tls:
        duration: 87600h
    - name: orders-ssl-internal
      role: sslInternal
      source: Generate
      tls:
        duration: 87600h
    - name: orders-users
      role: users
      source: Generate
    - name: orders-backup
      role: password
      source: External
    - from:
        name: app-source
      name: orders-app
      role: password
      source: External
    unlisted: Generate
  status:
    conditions:
    - lastTransitionTime: "2026-12-30T01:23:09Z"
      message: 7 of 7 Secrets ready
      observedGeneration: 1
      reason: SecretsReady
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-30T01:23:15Z"
      message: PerconaServerMongoDB/orders is released
      observedGeneration: 1
      reason: Released
      status: "True"
      type: Released
    freeze:
      overrideToken: t-0162a583352a
      until: "2026-12-30T01:53:16Z"
    observedGeneration: 1
    secrets:
    - name: orders-app
      owner: certlatch
      reason: Valid
      role: password
      state: Ready
    - name: orders-backup
      owner: external
      reason: Valid
      role: password
      state: Ready
    - name: orders-mongodb-encryption-key
      owner: certlatch
      reason: Valid
      role: encryptionKey
      state: Ready
    - name: orders-mongodb-keyfile
      owner: certlatch
      reason: Valid
      role: keyFile
      state: Ready
    - expiry: "2036-12-27T01:23:09Z"
      name: orders-ssl
      owner: certlatch
      reason: Valid
      role: ssl
      state: Ready
    - expiry: "2036-12-27T01:23:09Z"
      name: orders-ssl-internal
      owner: certlatch
      reason: Valid
      role: sslInternal
      state: Ready
    - name: orders-users
      owner: certlatch
      reason: Valid
      role: users
      state: Ready
kind: List
metadata:
  resourceVersion: ""
